"""What is the collection about, and who does what to whom in it?"""
