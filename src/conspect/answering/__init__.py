"""Which passage does a learner need, and what did earlier readers teach us?"""
