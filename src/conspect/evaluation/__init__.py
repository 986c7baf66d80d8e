"""How good are the results, by the judgements that a user brings?"""
