from .data import datasets as datasets
from .data.read_responses import read_responses as read_responses
from .data.read_table import read_table as read_table
from .data.responses import Responses as Responses
from .data.table import Table as Table
from .errors import BayesmixError as BayesmixError
from .errors import ConvergenceError as ConvergenceError
from .errors import DataError as DataError

__version__: str
