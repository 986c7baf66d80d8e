import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

POINTERS, LOOPS = "c-course/08-pointers.md", "c-course/05-loops.md"


def test_an_assistant_searches_cites_and_reads_over_stdio(fast_course):
    fast_course.hide(LOOPS)
    arguments = ["-m", "conspect", "mcp", "--library", str(fast_course.path)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async def converse():
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return result.structured_content

            tools = (await client.list_tools()).tools
            assert all(tool.annotations.read_only_hint and tool.description for tool in tools)

            found = await call("search", query="What is a pointer?")
            best, excerpt = found["passages"][0], found["answer"][0]
            assert (excerpt["text"], excerpt["citation"]) == (best["answer"], best["citation"])
            assert POINTERS in best["citation"] and best["answer"] in best["text"]
            place = {name: best[name] for name in ("document", "start", "end")}
            assert (await call("read", **place))["text"] == best["text"]
            assert not (await call("search", query="Who painted the Mona Lisa?"))["covered"]

            others = {"similar": {"document": POINTERS}, "facts": {"about": "pointer"}}
            for name in {tool.name for tool in tools} - {"search", "read"}:
                answer = str(await call(name, **others.get(name, {})))
                assert "c-course/" in answer and LOOPS not in answer, name
            for name in (LOOPS, str(fast_course.snapshot().original(POINTERS))):
                refused = await client.call_tool("read", {"document": name})
                assert refused.is_error and "no document" in refused.content[0].text
            misnamed = await client.call_tool("summarize", {"document": POINTERS})
            assert misnamed.is_error and "no argument 'document'" in misnamed.content[0].text
            assert LOOPS not in str(summary := await call("summarize", documents=[POINTERS]))
            assert {quote["document"] for quote in summary["result"]} == {POINTERS}

    asyncio.run(converse())
    assert fast_course.unanswered() == []


def test_without_a_library_it_says_so(run, tmp_path):
    assert "no library" in run("mcp", "--library", tmp_path / "none", code=1).err
