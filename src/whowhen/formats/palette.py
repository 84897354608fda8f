"""The speakers' colours. A lane's place and name also tell who it is, so they may repeat."""

# Okabe and Ito's set for colour-blind readers, with a softer yellow, and wine in place of black.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#e8dc5a", "#8c3b5e")
