"""What text and passages does this file hold?"""
