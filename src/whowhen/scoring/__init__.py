"""Diarization error rate as NIST's md-eval defines it, and the Jaccard error rate."""

from whowhen.scoring.comparison import Comparison, score
from whowhen.scoring.corpus import score_all
from whowhen.scoring.totals import Score

__all__ = ["Comparison", "Score", "score", "score_all"]
