from .concepts import Concepts as Concepts
from .distribution import expected_average_risk as expected_average_risk
from .distribution import inverse_squared_margin as inverse_squared_margin
from .finite import deviation as deviation
from .realisable import worst_consistent_risk as worst_consistent_risk
