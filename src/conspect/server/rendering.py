from starlette.responses import PlainTextResponse


def error_page(request, status, message):
    return PlainTextResponse(message, status)
