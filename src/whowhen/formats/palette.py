"""The speakers' colours. A lane's place and name also tell who it is, so they may repeat."""

# Okabe and Ito's set for colour-blind readers (2008), without black, and one of Tol's (2021).
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bb1f", "#7f6fd1")
