# The tools that check the page. Building hpcprof needs none of them.
BROWSER_TOOLS := test/browser/node_modules/.package-lock.json
BROWSER_BIN := test/browser/node_modules/.bin

.PHONY: browser-tools lint-page
browser-tools: $(BROWSER_TOOLS)

$(BROWSER_TOOLS): test/browser/package.json test/browser/package-lock.json
	cd test/browser && npm ci

lint-page: browser-tools
	$(BROWSER_BIN)/tsc --project test/browser/tsconfig.json
	$(BROWSER_BIN)/eslint --config test/browser/eslint.config.js lib/render/page test/browser
	$(BROWSER_BIN)/stylelint --config test/browser/stylelint.config.js 'lib/render/page/*.css'
	$(BROWSER_BIN)/prettier --config test/browser/prettier.config.js --check \
		'lib/render/page/*.{js,ts,css}' 'test/browser/*.js' 'test/browser/checks/*.js'
