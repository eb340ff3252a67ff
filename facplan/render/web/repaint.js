// Sort the pieces of road into one line for each kind, that is, each width and colour.
// The geometry is sent once, with NaN after each piece; `paint` holds a kind for each piece.
const { x, y } = roads.data
const kinds = paint.data.kind
const sorted = lines.map(() => ({ x: [], y: [] }))
for (let point = 0, piece = 0; point < x.length; point++) {
  const line = sorted[kinds[piece]]
  line.x.push(x[point])
  line.y.push(y[point])
  if (Number.isNaN(x[point])) piece++
}
lines.forEach((source, kind) => {
  source.setv(
    { data: { x: Float32Array.from(sorted[kind].x), y: Float32Array.from(sorted[kind].y) } },
    { sync: false, check_eq: false },
  )
})
