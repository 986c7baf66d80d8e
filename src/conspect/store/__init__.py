"""What does the library hold, as one consistent snapshot?"""
