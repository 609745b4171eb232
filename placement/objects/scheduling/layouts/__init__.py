"""Exact layouts: the most consumers that fit, for a batch whose own choices ran out, headroom or a drain."""
