"""Runs images and films as jobs in pieces, which can be resumed and spread over a cluster."""
