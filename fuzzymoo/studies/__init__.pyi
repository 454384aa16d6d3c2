from .animation import animate_search as animate_search
from .cases import Case as Case
from .cases import image_case as image_case
from .comparison import compare as compare
from .execution.runs import Run as Run
from .execution.store import stored_runs as stored_runs
from .papers.reproduction import reproduce as reproduce
from .study import Study as Study
