"""How to read a network."""

from facplan.api.options.base import Amount, Options, Source, Words


class NetworkOptions(Options):
    nodes: Source = None
    """Coordinates for an edge list: a table of node, with lon and lat or x and y."""
    crs: str | None = None
    """The reference system of x and y columns, such as EPSG:27700. Default: the network's."""
    directed: bool | None = None
    """Whether each row of an edge list is one-way."""
    rename: Words = ()
    """OLD=NEW: say which column is which, where the usual headings are not used."""
    profile: Source = None
    """Speeds and access: engine (default), posted, rand, or a TOML file."""
    speed: Amount = None
    """One speed everywhere with no delays, such as 36km/h."""
