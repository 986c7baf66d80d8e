"""Which HTTP route calls which verb of the library?"""
