from .convex import RepeatedLoss as RepeatedLoss
from .experts import CoinFlips as CoinFlips
from .experts import chance_of_best_loss_within as chance_of_best_loss_within
from .experts import coin_regret as coin_regret
from .rounds import gap_at_mean_play as gap_at_mean_play
