@node "%~dp0..\..\..\dist\mcp-manager.cjs" %*
