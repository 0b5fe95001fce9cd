# make deb, make dist. Both leave their file in $(BUILD).
DEB_NAME = postgresql-$(MAJORVERSION)-shoal
DEB_ROOT = $(abspath $(BUILD))/debian/$(DEB_NAME)
DEB_LIBRARY = $(DEB_ROOT)$(pkglibdir)/$(shlib)
DEB_DOCS = $(DEB_ROOT)/usr/share/doc/$(DEB_NAME)
DIST_NAME = pg_shoal-$(EXTVERSION)

# The server may not be older than its headers: minor releases add symbols that the headers then refer to.
# The script that starts shards builds from source, so the package leaves it out.
# dpkg-shlibdeps names the packages of the libraries that ours links. It insists on a file debian/control.
deb: all
	rm -rf $(BUILD)/debian
	$(MAKE) install DESTDIR=$(DEB_ROOT)
	strip --strip-unneeded $(DEB_LIBRARY)
	mkdir -p $(DEB_ROOT)/DEBIAN $(DEB_DOCS)
	cp -R --parents *.md LICENSE docs examples $(shell find src test -name README.md) $(DEB_DOCS)
	rm $(DEB_DOCS)/examples/sharding/run
	cat LICENSE packaging/NOTICE >$(DEB_DOCS)/copyright
	cd $(BUILD) && touch debian/control && dpkg-shlibdeps $(DEB_LIBRARY)
	sed -e 's/@VERSION@/$(EXTVERSION)/; s/@POSTGRESQL@/$(MAJORVERSION)/g; s/@RELEASE@/$(VERSION)/' \
		-e "s/@ARCHITECTURE@/$$(dpkg --print-architecture)/" \
		-e "s/@LIBRARIES@/$$(cut -d = -f 2- $(BUILD)/debian/substvars)/" \
		packaging/control.in >$(DEB_ROOT)/DEBIAN/control
	chmod -R u=rwX,go=rX $(DEB_ROOT)
	dpkg-deb --root-owner-group --build $(DEB_ROOT) $(BUILD)

# The latest commit, with the META.json that PGXN requires.
dist:
	mkdir -p $(BUILD)
	sed 's/@VERSION@/$(EXTVERSION)/' packaging/META.json.in >$(BUILD)/META.json
	git archive --prefix=$(DIST_NAME)/ --add-file=$(BUILD)/META.json --output=$(BUILD)/$(DIST_NAME).zip HEAD

.PHONY: deb dist
