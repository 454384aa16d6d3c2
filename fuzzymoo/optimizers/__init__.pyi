from .alternating import Alternating as Alternating
from .chain import Chain as Chain
from .lion import LionSwarm as LionSwarm
from .memetic import MemeticEvaluator as MemeticEvaluator
from .memetic import with_steps as with_steps
from .steppable import Steppable as Steppable
from .swap import SwapSearch as SwapSearch
