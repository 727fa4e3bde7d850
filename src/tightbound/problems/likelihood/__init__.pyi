from .measures import estimate as estimate
from .measures import gaussian_coverage as gaussian_coverage
from .measures import gaussian_gap as gaussian_gap
from .measures import sample_mean as sample_mean
