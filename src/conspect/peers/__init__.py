"""What do other libraries hold?"""
