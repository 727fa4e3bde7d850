from .measures import estimate as estimate
from .measures import sample_mean as sample_mean
