"""What changed, and who computes it?"""
