"""`bigfix check`: a seeded test of every kind of operation against gmpy2."""
