"""The pair-copula construction (copula vine) of a network, in which each arc has its own family.

It follows Hanea, Kurowicka, Cooke and van Leeuwen, with the h-functions of Aas, Czado, Frigessi and
Bakken (2009). Nodes and conditional probabilities are normal scores, which keep their digits in
both tails. Whatever only normal arcs bear on is linear in those, and needs no integral.
"""
