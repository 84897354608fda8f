"""The review page: one HTML file on which to see, hear and correct a result."""

from whowhen.review.page import review_page

__all__ = ["review_page"]
