"""Diarization error rate as NIST's md-eval defines it, and the Jaccard error rate."""

from whowhen.scoring.comparison import Comparison, score
from whowhen.scoring.totals import Score

__all__ = ["Comparison", "Score", "score"]
