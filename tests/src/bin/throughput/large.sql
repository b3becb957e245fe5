-- Copies the tenant `bench` 10,000 times with its key and trace, and its one usage row a million times.
BEGIN;

CREATE TEMP TABLE numbers AS
WITH RECURSIVE counting (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counting WHERE n < 1000000) SELECT n FROM counting;

INSERT OR IGNORE INTO records (path, alias, expires_at, value, sources, size)
SELECT CASE WHEN path LIKE '%bench%' THEN replace(path, 'bench', 't' || n) ELSE path || n END, alias || n, expires_at, value,
       sources, size
FROM (SELECT * FROM records LIMIT 100), numbers WHERE n <= 10000;

INSERT INTO usage (tenant, project, key_id, pseudonym, trace_id, model, provider, prompt, at, day, counters,
                   input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, cost, estimated, outcome, attempt)
SELECT 't' || (n % 10000 + 1), project, key_id, pseudonym, trace_id, model, provider, prompt, at, day, counters,
       input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, cost, estimated, outcome,
       printf('%012x', at - 1000000 + n) || lower(hex(randomblob(8)))
FROM (SELECT * FROM usage LIMIT 1), numbers;

COMMIT;
