"""How do browsers, programs and assistants reach a library, and who may?"""
