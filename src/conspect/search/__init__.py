"""Which passages match this query, and in what order?"""
