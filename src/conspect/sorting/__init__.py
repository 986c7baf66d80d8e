"""Which documents belong together, or to which category?"""
