from .api.score import score as score
from .api.solve import solve as solve
from .errors import FacplanError as FacplanError
from .errors import InfeasibleError as InfeasibleError
from .errors import InputError as InputError
from .model.plan import Plan as Plan
from .model.problem import Problem as Problem
from .network.graph import Network as Network
