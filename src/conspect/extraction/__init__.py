"""Which names, roles and relations does the text state?"""
