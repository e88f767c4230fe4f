"""The work around a gate: briefs, reviews, baselines, forecasts, calibration and exchange."""
