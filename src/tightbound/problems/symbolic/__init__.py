"""What each problem class is to a proof."""
