"""Long work in pieces, which can be resumed and spread over a cluster."""
