"""The saved records: plain data that a report can read with no theorem at hand."""
