"""Measure methods: experiments on held-out ratings, the scores of served lists, and generated data sets."""
