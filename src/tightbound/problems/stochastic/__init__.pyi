from .measures import linear_gap as linear_gap
from .measures import mean_answer as mean_answer
from .measures import queried_gap as queried_gap
from .measures import second_moment as second_moment
from .measures import true_gradient as true_gradient
