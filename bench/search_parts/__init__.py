"""Parts of search.py."""
