from .rounds import gap_at_mean_play as gap_at_mean_play
