"""How does a result become a file, safely?"""
