"""Plants and stones on the ground: one scatter, for our own kinds, the artist's and the games'.

Each kind is an object whose mesh is the plant, and whose modifier strews that over a *bed*.
"""
