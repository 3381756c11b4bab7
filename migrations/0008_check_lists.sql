-- Lists of checks read these narrow indexes, where the table's wide rows would take twice as long.

CREATE INDEX checks_by_id ON checks (id) INCLUDE (container_id, status);
CREATE INDEX checks_drafted ON checks (container_id) WHERE status = 'Draft';

-- An index entry has room only for a short text.
CREATE INDEX checks_searched ON checks (container_id) INCLUDE (id, status, searched) WHERE octet_length(searched) < 500;
CREATE INDEX checks_searched_long ON checks (container_id) WHERE octet_length(searched) >= 500;
