"""What does each page of the web app show?"""
