"""From forecasts to positions, and what they earn after costs."""
