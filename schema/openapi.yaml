openapi: 3.1.0
info:
  title: Traygrid
  version: "1"
  description: |
    The master's whole API. A reply is sent only once what it reports is on disk, and every call may be repeated.
    Durations are seconds, and times that end in `_ms` are milliseconds since 1970.
    JSON may be 64 levels deep. Bodies are 64 KiB at most unless an operation says otherwise.
    Users' requests may hold no unknown fields; clients should ignore unknown fields in replies.
servers:
  - url: https://127.0.0.1:7447
security:
  - token: []

paths:
  /:
    get:
      summary: The web page
      security: []
      responses:
        "200": { description: The page, content: { text/html: {} } }
  /page/{file}:
    get:
      summary: One of the page's scripts, styles and pictures
      security: []
      parameters: [{ name: file, in: path, required: true, description: It may hold slashes., schema: { type: string } }]
      responses:
        "200": { description: The file, content: { text/html: {}, text/css: {}, text/javascript: {}, image/svg+xml: {} } }
        default: { $ref: "#/components/responses/Problem" }
  /healthz:
    get:
      summary: Whether the master serves
      description: A standby answers this and all other routes but `/ca.pem` with 503, and the title "Standing by". A master that has found its SQLite file damaged answers this one with 503.
      security: []
      responses:
        "200": { description: It does, content: { text/plain: { schema: { type: string } } } }
        default: { $ref: "#/components/responses/Problem" }
  /ca.pem:
    get:
      summary: The master's certificate authority; an invite's pin is the SHA-256 of its DER form
      security: []
      responses:
        "200": { description: The certificate, content: { application/x-pem-file: { schema: { type: string } } } }
        default: { $ref: "#/components/responses/Problem" }
  /openapi.yaml:
    get:
      summary: This description
      security: []
      responses:
        "200": { description: The description, content: { application/yaml: {} } }
  /client/{file}:
    parameters: [{ name: file, in: path, required: true, schema: { type: string } }]
    get:
      summary: A wheel that `/api/v1/clients` lists
      security: []
      responses:
        "200": { $ref: "#/components/responses/Bytes" }
        default: { $ref: "#/components/responses/Problem" }
  /metrics:
    get:
      summary: Metrics for Prometheus, and the only route for the role `metrics`; a user gets those of the pool, and of their own jobs and storage
      responses:
        "200": { description: The text format, content: { text/plain: { schema: { type: string } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/grid:
    get:
      summary: The master's version and URLs, and who the caller is
      responses:
        "200": { description: The grid, content: { application/json: { schema: { $ref: "#/components/schemas/Grid" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/overview:
    get:
      summary: The pool's load and throughput, and the jobs and packs that the caller can see
      responses:
        "200": { description: The overview, content: { application/json: { schema: { $ref: "#/components/schemas/Overview" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/usage:
    get:
      summary: Core and GPU time, finished packs and lost work; a user gets their own, or their group's
      parameters:
        - name: by
          in: query
          description: "`worker` is for admins."
          schema: { type: string, enum: [user, group, worker], default: user }
        - name: since
          in: query
          description: How far to look back, in seconds or as in `12h` and `30d`.
          schema: { type: string, default: 30d }
        - name: format
          in: query
          description: CSV has the items alone.
          schema: { type: string, enum: [json, csv], default: json }
      responses:
        "200":
          description: The report
          content:
            application/json: { schema: { $ref: "#/components/schemas/UsageReport" } }
            text/csv: {}
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/events:
    get:
      summary: Server-sent events about the jobs that the caller can see
      description: |
        `event: job` has a job as its data. One comes for each unfinished job at the start, and another when a job's
        state, counts or priority change, twice a second at most. `event: deleted` has `{"id": ...}`. Comments keep
        the connection alive. If the stream ends, connect again.
      parameters:
        - name: job
          in: query
          description: Tell of this job alone, also if it has ended, and end once it is deleted.
          schema: { type: integer, minimum: 1 }
      responses:
        "200": { description: The stream, content: { text/event-stream: {} } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/tickets:
    post:
      summary: Get an address that a browser can GET without a header
      description: |
        It works for ten minutes, as the caller, for that path and query alone, unless the token is revoked or the
        master restarts.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [path]
              properties: { path: { type: string, description: "Percent-encoded, and perhaps with a query." } }
            example: { path: /api/v1/jobs/1/archive }
      responses:
        "200":
          description: The path with a ticket added
          content: { application/json: { schema: { type: object, required: [url], properties: { url: { type: string } } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/session:
    post:
      summary: Trade the token for a browser's session
      description: |
        The header `Traygrid-Page-Key` must bear 32 or more random characters. That header and the reply's cookie then
        stand for the token, for 12 hours or until it is revoked. A session cannot begin another. Where an invite's uses are counted, this takes one.
      responses:
        "200": { description: The grid, content: { application/json: { schema: { $ref: "#/components/schemas/Grid" } } } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      summary: End the session that the request bears, and its tickets
      responses:
        "200": { description: The grid, content: { application/json: { schema: { $ref: "#/components/schemas/Grid" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/sign-on:
    get:
      summary: Whom the trusted proxy names in this request
      description: 403 if the request names somebody, but lacks the proxy's secret.
      security: []
      responses:
        "200":
          description: The name, which is null without single sign-on
          content: { application/json: { schema: { type: object, properties: { sign_on: { type: [string, "null"] } } } } }
        default: { $ref: "#/components/responses/Problem" }
    post:
      summary: Begin a browser's session for whom the trusted proxy names
      description: |
        It needs the header `Traygrid-Page-Key`, as `/api/v1/session` does. A newcomer becomes a user of that name.
        403 if they were removed, or the name is taken. No other route takes the proxy's word.
      security: []
      responses:
        "200": { description: The grid, content: { application/json: { schema: { $ref: "#/components/schemas/Grid" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/own-invites:
    post:
      summary: Make an invite of 90 days for the caller, whose session must have begun by single sign-on
      responses:
        "201": { description: The invite, content: { application/json: { schema: { $ref: "#/components/schemas/Invite" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/invites:
    post:
      summary: Make an invite (admins)
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/InviteRequest" } } }
      responses:
        "201": { description: The invite, content: { application/json: { schema: { $ref: "#/components/schemas/Invite" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/logins:
    post:
      summary: Trade one use of a person's invite, if its uses are counted, for a token
      responses:
        "201":
          description: A token with the invite's name, role and expiry
          content: { application/json: { schema: { type: object, required: [token], properties: { token: { type: string } } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/tokens:
    get:
      summary: The tokens of invites (admins)
      parameters: [$ref: "#/components/parameters/after", $ref: "#/components/parameters/limit"]
      responses:
        "200":
          description: A page of them
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties: { items: { type: array, items: { $ref: "#/components/schemas/Token" } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/tokens/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    delete:
      summary: Revoke a token (admins); 409 for the last admin's
      responses:
        "200": { description: What it was, content: { application/json: { schema: { $ref: "#/components/schemas/Token" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/users:
    get:
      summary: The people, and the names that have only jobs left; a user gets only their own entry
      responses:
        "200":
          description: All of them, by name
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties: { items: { type: array, items: { $ref: "#/components/schemas/User" } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/users/{name}:
    parameters: [{ name: name, in: path, required: true, schema: { type: string } }]
    post:
      summary: Change a person's allotment, role or sign-on (admins)
      description: What is left out, or null, stays as it is. The word `none` lifts a cap, a group or a sign-on.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                group: { type: [string, "null"] }
                weight: { type: [number, "null"], minimum: 0.01, maximum: 1000 }
                max_cores: { type: [integer, string, "null"], minimum: 0, maximum: 1000000 }
                max_gpus: { type: [integer, string, "null"], minimum: 0, maximum: 1000000 }
                role: { enum: [admin, user, null] }
                sign_on: { type: [string, "null"], description: What the trusted proxy calls them. It lets in one that was removed. }
            example: { group: cryo, weight: 2, max_gpus: none }
      responses:
        "200": { description: The person, content: { application/json: { schema: { $ref: "#/components/schemas/User" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/users/{name}/remove:
    parameters: [{ name: name, in: path, required: true, schema: { type: string } }]
    post:
      summary: End a person's invites, logins and sign-on (admins); 409 for the last admin
      description: By default their unfinished jobs are cancelled, and all their jobs pass to a name such as "ada (former)".
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                give_to: { type: [string, "null"], description: "The user who gets the jobs, which go on." }
                delete_jobs: { type: boolean, default: false }
      responses:
        "200":
          description: What was done
          content:
            application/json:
              schema:
                type: object
                properties:
                  name: { type: string }
                  revoked_tokens: { type: integer }
                  cancelled_jobs: { type: integer }
                  deleted_jobs: { type: integer }
                  kept_jobs: { type: integer }
                  new_owner: { type: [string, "null"], description: Of the jobs that are kept. }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/audit:
    get:
      summary: Who changed what, newest first (admins)
      parameters: [$ref: "#/components/parameters/after", $ref: "#/components/parameters/limit"]
      responses:
        "200":
          description: A page of them
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties: { items: { type: array, items: { $ref: "#/components/schemas/AuditEntry" } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/clients:
    get:
      summary: The wheels that this master serves, each with the line that installs it
      responses:
        "200":
          description: All of them
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      required: [name, system, line]
                      properties:
                        name: { type: string }
                        system: { enum: [linux, windows, any], description: "The wheel for `any` has the Python package, and no command." }
                        line: { type: string }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/apps:
    get:
      summary: The apps and their options
      responses:
        "200":
          description: All of them
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties: { items: { type: array, items: { $ref: "#/components/schemas/App" } } }
        default: { $ref: "#/components/responses/Problem" }
    post:
      summary: Publish a plug-in whose library has been uploaded as a blob (admins); up to 1 MiB
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [keyring, manifest]
              properties:
                keyring: { $ref: "#/components/schemas/Keyring" }
                manifest:
                  type: object
                  description: The signature is of "traygrid plug-in", a line feed and the text.
                  properties:
                    text:
                      type: string
                      description: "JSON: app (its description), backends, tolerance, timeout, platform, and library with sha256 and size."
                    signature: { type: string }
      responses:
        "200": { description: The app, content: { application/json: { schema: { $ref: "#/components/schemas/App" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/apps/{name}:
    parameters: [{ name: name, in: path, required: true, schema: { type: string } }]
    delete:
      summary: Withdraw a plug-in (admins); the jobs that have it go on
      responses:
        "200": { description: What it was, content: { application/json: { schema: { $ref: "#/components/schemas/App" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/workers:
    get:
      summary: The lab's machines
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
        - { name: tag, in: query, schema: { type: string }, description: Only those with this tag. }
        - { name: problems, in: query, schema: { type: boolean }, description: Only those that have problems. }
      responses:
        "200":
          description: A page of them
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties: { items: { type: array, items: { $ref: "#/components/schemas/Worker" } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/workers/{id}/drain:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Let a worker finish its packs, and give it no more (admins)
      responses: &worker
        "200": { description: The worker, content: { application/json: { schema: { $ref: "#/components/schemas/Worker" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/workers/{id}/disable:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Take a worker's packs away, and give it no more (admins)
      responses: *worker
  /api/v1/workers/{id}/enable:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Give a worker packs again, also if it is benched (admins)
      responses: *worker
  /api/v1/workers/{id}/reserve:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Give a worker the packs of one job only, until that ends (admins)
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [job], properties: { job: { type: integer } } }
      responses: *worker
  /api/v1/workers/{id}/release:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: End a worker's reservation (admins)
      responses: *worker
  /api/v1/workers/{id}/revoke:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Remove a worker and its clones, with their credentials; the reply is its last state (admins)
      responses: *worker
  /api/v1/workers/{id}/wake:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Have a neighbour wake an offline worker; 409 says why none can (admins)
      responses: *worker
  /api/v1/workers/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: One worker
      responses: *worker
  /api/v1/workers/{id}/log:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: The last 200 lines of a worker's log, oldest first, also once it has gone (admins)
      responses:
        "200":
          description: The lines, in one page
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties: { items: { type: array, items: { $ref: "#/components/schemas/LogLine" } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/worker-orders:
    post:
      summary: Do one thing to all workers that have a tag; 404 if none has it (admins)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [action, tag]
              properties:
                action: { enum: [drain, disable, enable, reserve, release, revoke, wake] }
                tag: { type: string }
                job: { type: [integer, "null"], description: To reserve them for. }
      responses:
        "200":
          description: What came of it for each, in one page
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties: { items: { type: array, items: { $ref: "#/components/schemas/OrderOutcome" } } }
        default: { $ref: "#/components/responses/Problem" }

  /api/v1/storage:
    get:
      summary: The room for the caller's uploads; beyond the quota they get 403, and on a full disk 503
      responses:
        "200": { description: The room, content: { application/json: { schema: { $ref: "#/components/schemas/Storage" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/missing-blobs:
    post:
      summary: Which of these blobs the caller has yet to upload (up to 1 MiB)
      description: The others are kept as if the caller had just uploaded them.
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/BlobList" } } }
      responses:
        "200": { description: Those missing, content: { application/json: { schema: { $ref: "#/components/schemas/BlobList" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/blobs:
    post:
      summary: Upload up to 1,000 small blobs at once (up to 16 MiB)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties: { blobs: { type: array, maxItems: 1000, items: { type: string, contentEncoding: base64 } } }
            example: { blobs: [aGVsbG8=] }
      responses:
        "200": { description: "Their names, in order; they are durable", content: { application/json: { schema: { $ref: "#/components/schemas/BlobList" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/blobs/{sha256}:
    parameters:
      - { name: sha256, in: path, required: true, schema: { $ref: "#/components/schemas/Sha256" } }
    put:
      summary: Upload a blob of up to 64 MiB; bytes with another hash are refused
      requestBody: { $ref: "#/components/requestBodies/Bytes" }
      responses:
        "201": { description: It is durable, content: { application/json: { schema: { $ref: "#/components/schemas/Part" } } } }
        default: { $ref: "#/components/responses/Problem" }
    get:
      summary: Download a blob; users get those that they uploaded or their jobs made, and workers the inputs of their leases
      description: The master first holds its copy against the name. If that is damaged, it answers 404, and has the results in it computed again.
      parameters:
        - $ref: "#/components/parameters/range"
        - { name: verify, in: query, description: "`false` spares the master that check, for a client that makes it itself and asks again if it fails.", schema: { type: boolean } }
      responses: &download
        "200": { $ref: "#/components/responses/Bytes" }
        "206": { $ref: "#/components/responses/Bytes" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/bucket:
    get:
      summary: Whether blobs can go straight to and from a bucket; the master looks whether that is there
      responses:
        "200": { description: The way, content: { application/json: { schema: { $ref: "#/components/schemas/Bucket" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/blobs/{sha256}/link:
    parameters: &blob
      - { name: sha256, in: path, required: true, schema: { $ref: "#/components/schemas/Sha256" } }
    get:
      summary: A link, good for 5 minutes, to GET a blob from the bucket; 409 if there is none
      description: Check the hash of what comes. If the bucket answers 404, download the blob from the master.
      responses: &link
        "200": { description: The link, content: { application/json: { schema: { $ref: "#/components/schemas/BlobLink" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/blobs/{sha256}/upload-link:
    parameters: *blob
    post:
      summary: A link, good for 15 minutes, to PUT a blob into the bucket; 409 if none checks hashes
      requestBody: &notice
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/UploadNotice" } } }
      responses: *link
  /api/v1/blobs/{sha256}/uploaded:
    parameters: *blob
    post:
      summary: Say that a blob has gone up by its link; 409 asks for a new upload
      requestBody: *notice
      responses:
        "201": { description: The grid has it, content: { application/json: { schema: { $ref: "#/components/schemas/Part" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/files:
    post:
      summary: Upload a whole file of up to 1 TiB in one stream
      parameters:
        - { name: name, in: query, schema: { type: string, default: file } }
        - { name: executable, in: query, schema: { type: boolean, default: false } }
      requestBody: { $ref: "#/components/requestBodies/Bytes" }
      responses:
        "201":
          description: The file, ready to be put among a job's inputs
          content: { application/json: { schema: { $ref: "#/components/schemas/File" } } }
        default: { $ref: "#/components/responses/Problem" }

  /api/v1/job-options:
    get:
      summary: The options that jobs have, from which a form can be made
      responses:
        "200":
          description: All of them
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      properties:
                        name: { type: string, description: Its flag on the command line. }
                        member: { type: string, description: "Where a submission has it, such as `needs.cpus`." }
                        type: { enum: [text, integer, size, duration, flag, texts, variables, jobs, shares] }
                        scope: { enum: [any, command, app] }
                        group: { type: string }
                        label: { type: string }
                        placeholder: { type: string }
                        help: { type: string }
                        fallback: { type: string, description: "The default as it would be typed, or empty." }
                        least: { type: [integer, "null"] }
                        most: { type: [integer, "null"] }
                        choices: { $ref: "#/components/schemas/Texts" }
        default: { $ref: "#/components/responses/Problem" }

  /api/v1/tables:
    post:
      summary: Read a CSV or TSV file of up to 256 MiB as the command line's --table does. Nothing is stored
      parameters:
        - { name: name, in: query, description: "The file's name, for messages.", schema: { type: string } }
        - { name: columns, in: query, description: "The names that the job has in braces, with a line feed between them.", schema: { type: string } }
        - { name: encoding, in: query, description: It is UTF-8 unless this names another., schema: { type: string } }
        - { name: decimal_comma, in: query, schema: { enum: [refuse, convert, keep], default: refuse } }
      requestBody: { $ref: "#/components/requestBodies/Bytes" }
      responses:
        "200":
          description: The table, ready to be put in a submission
          content:
            application/json:
              schema:
                type: object
                properties:
                  columns: { $ref: "#/components/schemas/Texts" }
                  rows: { type: array, items: { $ref: "#/components/schemas/Texts" } }
        default: { $ref: "#/components/responses/Problem" }

  /api/v1/jobs:
    post:
      summary: Submit a job (up to 256 MiB)
      parameters:
        - name: Idempotency-Key
          in: header
          description: A user's second request with the same key gets the first one's job.
          schema: { type: string, minLength: 1, maxLength: 200 }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Submission" }
            example: { app: command, params: { argv: [echo, "{index}"] }, array: 1-3 }
      responses:
        "201": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      summary: The caller's jobs, or for an admin everyone's
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
        - { name: search, in: query, description: "Part of the name, app or owner, with A to Z in either case; or the id.", schema: { type: string } }
        - { name: state, in: query, schema: { $ref: "#/components/schemas/JobState" } }
        - { name: name, in: query, description: "All of the name, or a shell's pattern for it.", schema: { type: string } }
        - { name: user, in: query, description: The owner., schema: { type: string } }
        - { name: order, in: query, schema: { enum: [newest, oldest], default: newest } }
      responses:
        "200":
          description: A page of them
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties: { items: { type: array, items: { $ref: "#/components/schemas/Job" } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: A job; someone else's is not found, unless the caller is an admin
      parameters:
        - name: wait_ms
          in: query
          description: Answer when the job ends, or after this long.
          schema: { type: integer, minimum: 0, maximum: 60000 }
      responses: &job
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      summary: Cancel a job and remove it with its results; the reply is its last state
      responses: *job
  /api/v1/jobs/{id}/fetched:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Say that all results are downloaded, so that the job may expire
      description: Counts only from the job's owner, and only if the job has ended with these counts.
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [packs], properties: { packs: { $ref: "#/components/schemas/PackCounts" } } }
      responses: *job
  /api/v1/jobs/{id}/cancel:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Stop a job, keeping its finished packs; one that has ended stays as it is
      responses: *job
  /api/v1/jobs/{id}/pause:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Free a job's slots until it is resumed
      responses: *job
  /api/v1/jobs/{id}/resume:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Let a paused job go on; 403 for a user if an admin paused it
      responses: *job
  /api/v1/jobs/{id}/priority:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Change a job's priority; 403 for a user above 0, or above what an admin has set
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [priority], properties: { priority: { $ref: "#/components/schemas/Priority" } } }
      responses: *job
  /api/v1/jobs/{id}/retry:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Run a job's failed packs again; 409 for a cancelled job
      responses: *job
  /api/v1/jobs/{id}/why:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: Why a job's packs wait
      responses:
        "200": { description: The reason, content: { application/json: { schema: { $ref: "#/components/schemas/Explanation" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/timeline:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: When and where a job's latest packs ran, 2,000 at most
      responses:
        "200": { description: The timeline, content: { application/json: { schema: { $ref: "#/components/schemas/Timeline" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/failures:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: The packs that have failed for good, by cause, the commonest first
      responses:
        "200": { description: Up to 50 causes, content: { application/json: { schema: { $ref: "#/components/schemas/Failures" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/history:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: The figures that each plan step of an app reported
      parameters: [$ref: "#/components/parameters/after", $ref: "#/components/parameters/limit"]
      responses:
        "200":
          description: A page of them
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties: { items: { type: array, items: { $ref: "#/components/schemas/RoundFigures" } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/archive:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: The results so far as one ZIP file, laid out as `traygrid fetch` writes them
      description: >-
        Outputs that lie on a share are left out. 409 for more than 250,000 packs or about 750,000 files, and for an ended job
        of which a pack has to run again.
      responses:
        "200": { description: The archive, content: { application/zip: {} } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/submission:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: A job as it was submitted, and as it can be submitted again
      parameters:
        - { name: packs, in: query, description: "If false, the table's rows and the files of single packs are left out.", schema: { type: boolean } }
      responses:
        "200": { description: The submission, content: { application/json: { schema: { $ref: "#/components/schemas/Submission" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/notices:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: Whether each target in a job's `notify` has been told of its end
      description: The whole URLs are in the job's submission, and only for its owner.
      responses:
        "200": { description: The notices, content: { application/json: { schema: { $ref: "#/components/schemas/Notices" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/graph:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: The jobs that lead to a job, and those that follow from it
      description: It has up to 2,000 links in each direction, the nearest first. No path leads through a job that the caller cannot see.
      responses:
        "200": { description: The graph, content: { application/json: { schema: { $ref: "#/components/schemas/JobGraph" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/watch:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: The watch that has made a job, with its steps and up to 100 of its files
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
        - { name: state, in: query, description: Only the files with a job in this state., schema: { $ref: "#/components/schemas/JobState" } }
      responses:
        "200": { description: The watch, content: { application/json: { schema: { $ref: "#/components/schemas/WatchSummary" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/watches/{sha256}/jobs:
    parameters: &watch [{ name: sha256, in: path, required: true, schema: { $ref: "#/components/schemas/Sha256" } }]
    get:
      summary: The jobs that the caller has submitted for a watch, oldest first, also those that are deleted
      parameters:
        - { name: after, in: query, description: Only those after this job., schema: { type: integer, minimum: 0 } }
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of them
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties: { items: { type: array, items: { $ref: "#/components/schemas/WatchedJob" } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/watches/{sha256}/existing-files:
    parameters: *watch
    post:
      summary: Say what lay in the folder when a watch began (up to 16 MiB)
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/ExistingFiles" } } }
      responses:
        "200": { description: The first list that the caller has sent for this watch, content: { application/json: { schema: { $ref: "#/components/schemas/ExistingFiles" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/rerun:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Submit a job again, as a new one
      description: It has the files that were sent for the old job, unless the body names others. A job of functions cannot be rerun.
      parameters:
        - { name: failed, in: query, description: The new job inherits the packs that are done., schema: { type: boolean } }
      requestBody:
        content:
          application/json:
            schema: { type: object, description: The members of a submission that are to differ. }
            example: { needs: { memory_bytes: 8000000000 } }
      responses:
        "201": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/table:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: The small JSON or CSV of each of a command's packs, joined with its parameters
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
        - { name: state, in: query, schema: { $ref: "#/components/schemas/PackState" } }
        - name: file
          in: query
          description: A collected file, a pattern for it, or stdout. By default, all JSON and CSV files, or else stdout.
          schema: { type: string }
      responses:
        "200": { description: A page of rows, content: { application/json: { schema: { $ref: "#/components/schemas/ResultTable" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/packs:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: A job's packs, by round and index
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
        - { name: state, in: query, schema: { $ref: "#/components/schemas/PackState" } }
        - { name: details, in: query, description: Add values and products., schema: { type: boolean } }
      responses:
        "200":
          description: A page of them
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties: { items: { type: array, items: { $ref: "#/components/schemas/Pack" } } }
        default: { $ref: "#/components/responses/Problem" }
    post:
      summary: Add packs to a function's job, which goes on again if it had ended
      description: Only its owner may. A job that was cancelled, or stopped for its failures, takes no more.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [first, inputs]
              properties:
                first: { type: integer, minimum: 1, description: The index of the first new pack. Packs that the job has already are not added again. }
                inputs: { type: array, minItems: 1, items: { $ref: "#/components/schemas/Files" }, description: The files of each pack. }
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/feed:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Add pieces to a job's feed, or close it
      description: |
        Only the job's owner may. The pieces are on disk before the reply, and those that the feed has already are
        not added again. An empty object says that the client is still there. The status is 409 if the feed is
        closed, the job has ended, or `first` leaves a gap.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                first: { type: [integer, "null"], minimum: 0, description: "The number of the first of these pieces, from 0." }
                pieces:
                  type: array
                  items:
                    type: object
                    properties:
                      parts: { $ref: "#/components/schemas/Parts" }
                      path: { type: string, description: "If set, the piece is read in place from a share, and its one part gives its size." }
                close: { type: boolean, description: No more pieces will come. }
                failure: { type: [string, "null"], description: "With `close`: why the feed is cut short." }
      responses:
        "200":
          description: The feed
          content: { application/json: { schema: { $ref: "#/components/schemas/Feed" } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/ended-packs:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      summary: Those of some packs that are done or have failed, with their details; up to 1,000
      parameters:
        - name: wait_ms
          in: query
          description: If there is none, wait so long for any pack of the job to end.
          schema: { type: integer, minimum: 0, maximum: 60000 }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties: { among: { type: string, examples: ["1,5,10-20"] } }
      responses:
        "200":
          description: The packs, and the job at that moment
          content:
            application/json:
              schema:
                type: object
                required: [job, items]
                properties:
                  job: { $ref: "#/components/schemas/Job" }
                  items: { type: array, items: { $ref: "#/components/schemas/Pack" } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/packs/{index}:
    parameters: &pack [$ref: "#/components/parameters/id", $ref: "#/components/parameters/index", $ref: "#/components/parameters/round"]
    get:
      summary: One pack, with its details
      responses:
        "200": { description: The pack, content: { application/json: { schema: { $ref: "#/components/schemas/Pack" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/packs/{index}/stdout:
    parameters: *pack
    get:
      summary: What the pack's last attempt printed; not found until an attempt has ended
      parameters: &stream
        - $ref: "#/components/parameters/range"
        - name: attempt
          in: query
          description: The `number` of a failed attempt, whose stream is sent instead.
          schema: { type: integer, minimum: 1, maximum: 2147483647 }
      responses: *download
  /api/v1/jobs/{id}/packs/{index}/stderr:
    parameters: *pack
    get:
      summary: Likewise its stderr
      parameters: *stream
      responses: *download
  /api/v1/jobs/{id}/packs/{index}/failed-attempts:
    parameters: *pack
    get:
      summary: The pack's last ten attempts that failed or found no room on a worker's disk, the earliest first
      responses:
        "200":
          description: All of them, on one page
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties: { items: { type: array, items: { $ref: "#/components/schemas/FailedAttempt" } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/packs/{index}/live:
    parameters: *pack
    get:
      summary: What its running attempt has printed, up to the last 256 KiB of each stream
      description: Once the pack has ended, `attempt` is null, and its stdout and stderr have the rest.
      parameters:
        - name: attempt
          in: query
          description: That of the last reply. The two offsets hold only while it is still the running one.
          schema: { type: integer, minimum: 0 }
        - { name: stdout, in: query, description: The first byte wanted., schema: { type: integer, minimum: 0 } }
        - { name: stderr, in: query, description: Likewise., schema: { type: integer, minimum: 0 } }
        - name: wait_ms
          in: query
          description: The longest that the master may wait for news. It may answer sooner without any.
          schema: { type: integer, minimum: 0, maximum: 2147483647 }
      responses:
        "200":
          description: The news
          content:
            application/json:
              schema:
                type: object
                required: [state, attempt, stdout, stderr]
                properties:
                  state: { $ref: "#/components/schemas/PackState" }
                  attempt: { type: [integer, "null"] }
                  stdout: { $ref: "#/components/schemas/Stretch" }
                  stderr: { $ref: "#/components/schemas/Stretch" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/packs/{index}/files/{name}:
    parameters: *pack
    get:
      summary: A file that the pack brought back
      parameters: [$ref: "#/components/parameters/name", $ref: "#/components/parameters/range"]
      responses: *download
  /api/v1/jobs/{id}/outputs:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: The outputs of an app's job, from all its rounds so far
      responses:
        "200":
          description: All of them
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Page"
                properties: { items: { type: array, items: { $ref: "#/components/schemas/File" } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/jobs/{id}/outputs/{name}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      summary: One of those files
      parameters: [$ref: "#/components/parameters/name", $ref: "#/components/parameters/range"]
      responses: *download

  /api/v1/releases:
    get:
      summary: The signing key, each release's progress and each worker's version (admins)
      responses:
        "200": { $ref: "#/components/responses/Releases" }
        default: { $ref: "#/components/responses/Problem" }
    post:
      summary: Publish a signing key, or a release whose files have been uploaded as blobs (admins); up to 1 MiB
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [keyring]
              properties:
                keyring: { $ref: "#/components/schemas/Keyring" }
                manifest: { oneOf: [$ref: "#/components/schemas/SignedManifest", type: "null"] }
                canaries: { type: integer, minimum: 0, default: 3 }
                soak: { type: number, minimum: 0, default: 900 }
                new_trust: { type: boolean, description: Take the key though no handover leads to it. }
      responses:
        "200": { $ref: "#/components/responses/Releases" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/releases/{version}/halt:
    parameters: [$ref: "#/components/parameters/version"]
    post:
      summary: Offer a release to no more workers (admins)
      responses:
        "200": { $ref: "#/components/responses/Releases" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/releases/{version}/resume:
    parameters: [$ref: "#/components/parameters/version"]
    post:
      summary: Let a halted release go on (admins)
      responses:
        "200": { $ref: "#/components/responses/Releases" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/installer:
    get:
      summary: A shell script that installs, joins and starts a worker, given an invite on stdin (worker invites)
      parameters:
        - name: platform
          in: query
          description: By default the master's. `windows-x86_64` gets the setup program in place of a script.
          schema: { type: string }
        - name: key
          in: query
          description: The invite's release key. Only with it does the script install a release, and not the worker beside the master.
          schema: { type: string }
      responses:
        "200": { $ref: "#/components/responses/Bytes" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/installer/files/{sha256}:
    parameters: [{ name: sha256, in: path, required: true, description: Of the file's name., schema: { type: string } }]
    get:
      summary: A file of the worker that is installed beside the master, for that script (worker invites)
      responses:
        "200": { $ref: "#/components/responses/Bytes" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/update:
    post:
      summary: Report a version and ask for a newer release (workers). This route never changes
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                platform: { type: string }
                version: { type: string, description: Empty to ask for the keyring alone. }
                obstacle: { type: string, description: Why it can take no release for now. }
                refusals: { $ref: "#/components/schemas/Refusals" }
      responses:
        "200":
          description: The offer
          content:
            application/json:
              schema:
                type: object
                properties:
                  keyring: { $ref: "#/components/schemas/Keyring" }
                  version: { type: string, description: Empty if there is nothing new. }
                  manifest: { $ref: "#/components/schemas/SignedManifest" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/update/files/{sha256}:
    parameters: [{ name: sha256, in: path, required: true, schema: { type: string } }]
    get:
      summary: A file of a release (workers and their invites). This route never changes
      parameters: [$ref: "#/components/parameters/range"]
      responses:
        "200": { $ref: "#/components/responses/Bytes" }
        "206": { $ref: "#/components/responses/Bytes" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/worker/join:
    post:
      summary: Trade a worker invite for a credential of the worker's own
      description: Called with a worker's credential in place of the invite, it makes a clone of that worker.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [credential]
              properties:
                credential: { type: string, minLength: 32, description: A random token that the worker invents. }
      responses: &welcome
        "200": { description: The worker, content: { application/json: { schema: { $ref: "#/components/schemas/Welcome" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/worker/hello:
    post:
      summary: Begin a session, which ends the worker's leases other than those kept (up to 1 MiB)
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Hello" } } }
      responses: *welcome
  /api/v1/worker/demand:
    post:
      summary: How many more pilots of this kind the waiting packs would fill; the shared worker invite may ask
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [profile]
              properties:
                profile: { $ref: "#/components/schemas/Profile" }
                most_pilots: { type: integer, minimum: 1, maximum: 10000, description: The master counts no further. }
      responses:
        "200": { description: The demand, content: { application/json: { schema: { $ref: "#/components/schemas/Demand" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/worker/leave:
    post:
      summary: Go off the list of workers for good, and give up the credential
      responses: *welcome
  /api/v1/worker/sync:
    post:
      summary: Hand in results, renew leases and get packs (up to 64 MiB)
      description: |
        The request lists all that the worker holds, and the reply is the difference from what it should hold. A
        request without results is kept until there is news, for `poll_time` at most, or until the worker's next.
        409 means that another session has begun under this credential.
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/SyncRequest" } } }
      responses:
        "200": { description: The news, content: { application/json: { schema: { $ref: "#/components/schemas/SyncReply" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/worker/vitals:
    post:
      summary: Tell of the machine and hand in new lines of the log, and learn which neighbours to wake
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Vitals" } } }
      responses:
        "200": { description: What to do, content: { application/json: { schema: { $ref: "#/components/schemas/VitalsReply" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/worker/active-jobs:
    post:
      summary: Which of these jobs have neither ended nor been paused, so that their runners are worth keeping
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Ids" } } }
      responses:
        "200": { description: Those jobs, content: { application/json: { schema: { $ref: "#/components/schemas/Ids" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/worker/deleted-jobs:
    post:
      summary: Which of these jobs are deleted or unknown, so that their files must leave the worker
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Ids" } } }
      responses:
        "200": { description: Those jobs, content: { application/json: { schema: { $ref: "#/components/schemas/Ids" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/worker/checkpoint:
    post:
      summary: Replace the checkpoint of a running attempt's pack, whose blobs are uploaded
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                attempt: { type: integer }
                files: { $ref: "#/components/schemas/Files" }
                runtime: { type: number, minimum: 0, description: Of the attempt so far. }
      responses: &interest
        "200":
          description: Whether it was of use
          content:
            application/json:
              schema: { type: object, required: [wanted], properties: { wanted: { type: boolean } } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/worker/printed:
    post:
      summary: Pass on what an attempt has printed, from a sync's `relay` until that is no longer wanted
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                attempt: { type: integer }
                output: { $ref: "#/components/schemas/Stretch" }
                errors: { $ref: "#/components/schemas/Stretch" }
      responses: *interest

components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: An unknown token gets 401 and a wrong role 403. }

  parameters:
    id: { name: id, in: path, required: true, schema: { type: integer, minimum: 1 } }
    index: { name: index, in: path, required: true, schema: { type: integer, minimum: 0 } }
    name: { name: name, in: path, required: true, description: It may hold slashes., schema: { type: string } }
    version: { name: version, in: path, required: true, schema: { type: string } }
    round: { name: round, in: query, description: By default the last., schema: { type: integer, minimum: 1 } }
    after: { name: after, in: query, description: The `next` of the page before., schema: { type: string } }
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 10000, default: 1000 } }
    range: { name: Range, in: header, description: One range of bytes., schema: { type: string } }

  requestBodies:
    Bytes:
      required: true
      content: { application/octet-stream: {} }

  responses:
    Bytes:
      description: The bytes, or the range of them that was asked for
      content: { application/octet-stream: {}, text/plain: {} }
    Job:
      description: The job
      content: { application/json: { schema: { $ref: "#/components/schemas/Job" } } }
    Releases:
      description: The releases, newest first, and the workers
      content: { application/json: { schema: { $ref: "#/components/schemas/Releases" } } }
    Problem:
      description: What went wrong. Only after 503 can the same request succeed by itself.
      content:
        application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } }

  schemas:
    Problem:
      type: object
      required: [title, status, detail]
      properties:
        title: { type: string }
        status: { type: integer }
        detail: { type: string }
        field:
          type: [string, "null"]
          description: The member or parameter at fault, down to the first list.
          examples: [array, needs.cpus, params.center]
    Releases:
      type: object
      properties:
        key: { type: string }
        releases:
          type: array
          items:
            type: object
            properties:
              version: { type: string }
              platform: { type: string }
              stage: { enum: [canary, released, halted] }
              reason: { type: string, description: Why it is halted. }
              canaries: { type: integer }
              passed: { type: integer }
              running: { type: integer }
              refused: { type: integer }
        workers:
          type: array
          items:
            type: object
            properties:
              id: { type: integer }
              name: { type: string }
              platform: { type: string }
              version: { type: string }
              obstacle: { type: string }
              refusals: { $ref: "#/components/schemas/Refusals" }
    Keyring:
      type: object
      description: Keys and signatures are raw Ed25519 bytes in base64.
      properties:
        key: { type: string }
        handovers:
          type: array
          items:
            type: object
            description: '`from` has signed "traygrid key", a line feed and `to`.'
            properties: { from: { type: string }, to: { type: string }, signature: { type: string } }
    SignedManifest:
      type: object
      description: The signature is of "traygrid manifest", a line feed and the text.
      properties:
        text: { type: string, description: "JSON: version, platform, and files with name, size, sha256 and executable." }
        signature: { type: string }
    Refusals:
      type: array
      items: { type: object, properties: { version: { type: string }, reason: { type: string } } }
    Page:
      type: object
      description: A page may be short, or even empty, and still have a next.
      required: [items, next]
      properties: { items: { type: array }, next: { type: [string, "null"] } }
    Texts: { type: array, items: { type: string } }
    Ids: { type: array, items: { type: integer } }
    Label: { type: string, minLength: 1, maxLength: 200, description: One line of text. }
    Sha256: { type: string, pattern: "^[0-9a-f]{64}$" }
    Role: { enum: [admin, user, worker, metrics] }
    Priority: { type: integer, minimum: -1000000, maximum: 1000000, description: Only admins go above 0. }
    Backend: { enum: [cuda, opencl, openmp, serial] }
    JobState: { enum: [waiting, running, paused, done, failed, cancelled] }
    PackState: { enum: [waiting, running, done, failed, cancelled] }
    Value: { anyOf: [type: [boolean, number, string], $ref: "#/components/schemas/Texts"] }
    Params: { type: object, additionalProperties: { $ref: "#/components/schemas/Value" } }
    Figures: { type: object, additionalProperties: { type: number } }
    BlobList: { type: object, properties: { blobs: { type: array, items: { $ref: "#/components/schemas/Sha256" } } } }

    Grid:
      type: object
      properties:
        version: { type: string }
        urls: { $ref: "#/components/schemas/Texts" }
        name: { type: string }
        role: { $ref: "#/components/schemas/Role" }
        must_log_in: { type: boolean, description: The token is an invite whose uses are counted. It opens only this route and those that log in. }
        release_key: { type: string, description: The public key that signs releases and plug-ins; empty if there is none. }
        sign_on: { type: [string, "null"], description: The single sign-on by which the caller has come. }
    InviteRequest:
      type: object
      required: [name]
      properties:
        role: { $ref: "#/components/schemas/Role", default: user }
        name: { $ref: "#/components/schemas/Label" }
        expires: { type: [number, "null"], description: How many seconds it works. }
        uses: { type: [integer, "null"], minimum: 1, description: How many joins or logins it is good for. }
        returning: { type: boolean, default: false, description: "It is for whoever last had the name, who gets their jobs back." }
    Invite:
      $ref: "#/components/schemas/InviteRequest"
      properties:
        invite: { type: string }
        token: { type: string }
        expires_at: { type: [string, "null"], format: date-time }
        install: { type: [string, "null"], description: "For a worker invite that expires, the line that installs a worker." }
        former_holder: { type: [string, "null"], description: The name that the jobs of this name's last holder now bear. }
    Token:
      type: object
      properties:
        id: { type: integer }
        role: { $ref: "#/components/schemas/Role" }
        name: { type: string }
        created_at: { type: string, format: date-time }
        expires_at: { type: [string, "null"], format: date-time }
        uses_left: { type: [integer, "null"] }
        last_used_at: { type: [string, "null"], format: date-time, description: To within a minute. }
        sign_on: { type: [string, "null"], description: Set if it stands for a single sign-on. Revoking it bars that. }
    User:
      type: object
      properties:
        name: { type: string }
        role: { enum: [admin, user, null], description: "Null for a name that has jobs, but no way in any more." }
        group: { type: string, description: Empty for none. }
        weight: { type: number }
        max_cores: { type: [integer, "null"] }
        max_gpus: { type: [integer, "null"] }
        sign_on: { type: [string, "null"], description: What the trusted proxy calls them. }
        last_used_at: { type: [string, "null"], format: date-time, description: The last use of an invite or sign-on that still works. }
        jobs: { type: integer }
        unfinished_jobs: { type: integer }
        cores: { type: integer, description: What their packs hold now. }
        gpus: { type: integer }
        share_cores: { type: number, description: What they are entitled to while they have work. }
    AuditEntry:
      type: object
      properties:
        id: { type: integer }
        at: { type: string, format: date-time }
        actor: { type: string, description: "A token's name, or (master)." }
        action: { type: string, examples: [submit, join, delete, invite] }
        subject: { type: string, examples: [job 7, token 3] }
        detail: { type: string }
    Storage:
      type: object
      properties:
        used_bytes: { type: integer, description: "Blobs, and the tables, inputs and results that lie in the database." }
        quota_bytes: { type: [integer, "null"] }
        free_bytes: { type: integer, description: "On the master's disk, for everyone; 2^53 with a bucket." }
    Bucket:
      type: object
      properties:
        downloads: { type: boolean, description: Whether there are links for them. }
        uploads: { type: boolean, description: Likewise. }
        authorities: { type: string, description: "Certificates in PEM to trust for the bucket, besides the system's." }
        trouble: { type: string, description: Why the master cannot use the bucket just now; empty if it can. }
    BlobLink:
      type: object
      description: One signed request to the bucket. Send it no token.
      properties:
        url: { type: string }
        headers: { type: object, additionalProperties: { type: string }, description: "Send all, also those that are empty." }
        before: { type: string, description: An upload's body has this before the blob. }
        after: { type: string, description: And this after it. }
        upload: { type: string, description: Names the upload in its notice. }
    UploadNotice:
      type: object
      required: [size]
      properties:
        size: { type: integer, minimum: 1, maximum: 67108864 }
        upload: { type: string, description: "The link's, once the blob has gone up." }
    App:
      type: object
      properties:
        name: { type: string }
        version: { type: integer }
        summary: { type: string }
        examples: { $ref: "#/components/schemas/Texts" }
        options:
          type: array
          items:
            type: object
            properties:
              name: { type: string }
              type: { enum: [file, file-or-text, text, choice, number, integer, flag, words] }
              placeholder:
                type: string
                description: What help shows for the value.
              form:
                enum: [plain, list, range]
                description: >-
                  A `file` option of the form `list` takes one name or a list of names. A `text` option takes a number too,
                  and with the form `range` it is A:B or A:B:STEP.
              least: { type: [number, "null"] }
              most: { type: [number, "null"] }
              help: { type: string }
              positional: { type: boolean }
              required: { type: boolean }
              fallback: { anyOf: [$ref: "#/components/schemas/Value", type: "null"] }
              choices: { $ref: "#/components/schemas/Texts" }

    Part:
      type: object
      description: A blob, or a few bytes inline.
      required: [size]
      properties:
        size: { type: integer, minimum: 0 }
        sha256: { $ref: "#/components/schemas/Sha256" }
        data: { type: string, contentEncoding: base64 }
    Parts: { type: array, items: { $ref: "#/components/schemas/Part" } }
    File:
      type: object
      required: [name]
      properties:
        name: { type: string, description: A relative path. A final slash makes it an empty folder. }
        parts: { $ref: "#/components/schemas/Parts" }
        executable: { type: boolean }
        path:
          type: string
          description: The file lies here, on a share, and cannot be downloaded. Its parts, if any, then state only its size or hashes.
        modified_at: { type: integer, description: "Of a file in place, in seconds since 1970; 0 if unknown." }
        modified_us: { type: integer, description: "The modification time that a copy of the file is given, in microseconds since 1970; 0 if unknown." }
    Shares:
      type: array
      description: Folders that several machines see under the same absolute path.
      items: { type: object, required: [path], properties: { path: { type: string }, writable: { type: boolean } } }
    Files: { type: array, items: { $ref: "#/components/schemas/File" } }
    Stretch:
      type: object
      required: [offset, data]
      properties:
        offset: { type: integer, minimum: 0, description: Past the one asked for if bytes were skipped. }
        data: { type: string, contentEncoding: base64 }
    Products:
      type: object
      properties:
        stdout_parts: { $ref: "#/components/schemas/Parts" }
        stderr_parts: { $ref: "#/components/schemas/Parts" }
        files: { $ref: "#/components/schemas/Files" }

    JobSpec:
      type: object
      required: [app, params]
      properties:
        app: { type: string }
        params: { $ref: "#/components/schemas/Params", description: "The app's options; for a command, argv, and input_paths if it names inputs by absolute paths." }
        inputs: { $ref: "#/components/schemas/Files" }
        inputs_folder:
          type: string
          maxLength: 4096
          description: For an app, the absolute path on the submitter's machine that the inputs are named from. Empty if unknown.
        working_folder:
          type: string
          maxLength: 4096
          description: For an app, the absolute path that the job was submitted in. Paths in its results hold from there.
        software:
          type: string
          description: For a command, the name of an input. It is an archive that each worker unpacks once, with its bin/ on PATH.
        output_folder: { type: string, description: "For an app, an absolute folder under a writable share, where its outputs are written." }
        feed:
          type: [object, "null"]
          description: For an app, gives the job an input that grows.
          properties:
            timeout: { type: number, minimum: 1, maximum: 86400, description: "The master closes the feed if its client is silent for so many seconds; by default 60." }
        # scripts/job_options.py writes the lines from here.
        name: {"type": "string", "description": "What to call the job; by default, what it runs."}
        priority: {"type": "integer", "minimum": -1000000, "maximum": 1000000, "description": "Higher goes first; only admins go above 0. The default is 0."}
        max_running: {"type": ["integer", "null"], "minimum": 1, "maximum": 100000000, "description": "Run at most so many packs at once, as a licence or a server may require."}
        after: {"type": ["array", "integer", "null"], "items": {"type": "integer"}, "description": "Begin only once these jobs are done."}
        notify: {"$ref": "#/components/schemas/Texts", "description": "Webhooks and mail addresses to tell when the job has ended, among those that the admin allows."}
        collect: {"$ref": "#/components/schemas/Texts", "description": "Patterns of the files to bring back; stdout and stderr always come back. It is only for commands."}
        collect_optional: {"$ref": "#/components/schemas/Texts", "description": "Patterns of the files to bring back if they are there. It is only for commands."}
        env: {"type": "object", "additionalProperties": {"type": "string"}, "description": "Variables for the pack's environment. It is only for commands."}
        timeout: {"type": ["number", "null"], "exclusiveMinimum": 0, "description": "Fail a pack that runs longer, such as 90s or 1h30m."}
        retries: {"type": "integer", "minimum": 0, "maximum": 1000, "description": "How often a failed pack is tried again. The default is 2."}
        max_failures: {"type": ["integer", "null"], "minimum": 0, "maximum": 100000000, "description": "Stop after so many failed packs; 0 for never, and by default 20 if none is done."}
        replicas: {"type": "integer", "minimum": 1, "maximum": 9, "description": "Run each pack on so many machines, and accept what most agree on. The default is 1."}
        duplicates: {"type": "boolean", "description": "Let an idle worker run a second copy of a slow pack. The default is true."}
        checkpoint: {"$ref": "#/components/schemas/Texts", "description": "Patterns of the files to save while a pack runs, and to restore for its next attempt. It is only for commands."}
        checkpoint_interval: {"type": "number", "exclusiveMinimum": 0, "description": "How often those files are saved. It is only for commands. The default is 15m00s."}
        needs:
          type: object
          properties:
            cpus: {"type": ["integer", "null"], "minimum": 1, "maximum": 4096, "description": "Cores for each pack; by default one for a command, and what is free for an app."}
            gpus: {"type": "integer", "minimum": 0, "maximum": 64, "description": "GPUs for each pack. The default is 0."}
            gpu_maker: {"enum": ["nvidia", "amd", "intel", "other", "", null], "description": "Whose GPUs --gpus means; by default NVIDIA's. It is only for commands."}
            memory_bytes: {"type": "integer", "minimum": 0, "description": "Memory for each pack, such as 4G; a command may use no more."}
            os: {"enum": ["linux", "windows", "any", "", null], "description": "Run only on this system; by default a command runs on its submitter's, and an app on any."}
            backend: {"enum": ["cuda", "opencl", "openmp", "serial", "", null], "description": "Force an app's compute path. It is only for apps."}
            tags: {"$ref": "#/components/schemas/Texts", "description": "Run only on workers with these tags."}
            network: {"type": "boolean", "description": "Let packs reach the network, on workers whose owners allow it. It is only for commands."}
            shares: {"$ref": "#/components/schemas/Shares", "description": "Read inputs under these folders in place, on workers that share them; :rw also lets packs write there."}
        # It ends here.
    Submission:
      $ref: "#/components/schemas/JobSpec"
      properties:
        array: { type: [string, "null"], examples: [1-100, "0-90:10", "1,5,10-20"] }
        table:
          type: [object, "null"]
          properties:
            columns: { $ref: "#/components/schemas/Texts" }
            rows: { type: array, items: { $ref: "#/components/schemas/Texts" } }
        job_inputs:
          $ref: "#/components/schemas/Texts"
          description: Results of other jobs for a command, such as `job:12/{index}/part.txt`. An app names them in its `params`.
        pack_inputs:
          type: object
          description: Files for single packs, by index.
          additionalProperties: { $ref: "#/components/schemas/Files" }
        origin:
          type: array
          description: The paths that the submitter gave, from which `traygrid rerun` reads anew. No worker sees them.
          items:
            type: object
            properties:
              option: { type: string, examples: [input, software, params.scan] }
              path: { type: string }
              folder: { type: string, description: A relative path starts here. }
        inherits:
          type: [integer, "null"]
          description: A command's job that has ended. Its packs that are done, and have the same index and row here, do not run again.
        watched:
          type: [object, "null"]
          description: The file that the job is for. A user gets one job for each watch, name, version and step, however often it is submitted, and 404 once that job is deleted.
          required: [watch, folder, name, fingerprint]
          properties:
            watch: { $ref: "#/components/schemas/Sha256" }
            folder: { type: string, description: It is only shown. }
            name: { type: string, description: A relative path. }
            version: { type: integer, minimum: 1, description: It rises each time that the name has new contents. }
            step: { type: integer, minimum: 1, maximum: 100 }
            fingerprint: { $ref: "#/components/schemas/Fingerprint" }
    Fingerprint:
      type: object
      description: Hashes by which a watcher knows a file again. They mean nothing to the master.
      required: [stamp, identity, contents]
      properties:
        stamp: { $ref: "#/components/schemas/Sha256" }
        identity: { $ref: "#/components/schemas/Sha256" }
        contents: { $ref: "#/components/schemas/Sha256" }
    WatchedJob:
      type: object
      properties:
        job: { type: integer }
        name: { type: [string, "null"], description: That of the file. It is forgotten when the job is deleted. }
        name_sha256: { $ref: "#/components/schemas/Sha256" }
        version: { type: integer }
        step: { type: integer }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        state: { enum: [waiting, running, paused, done, failed, cancelled, null], description: Null once it is deleted. }
        fetched: { type: boolean }
    ExistingFiles:
      type: object
      properties: { files: { type: array, items: { $ref: "#/components/schemas/Sha256" } } }
    WatchSummary:
      type: object
      properties:
        folder: { type: string, description: Empty if no watch has made the job. }
        name: { type: string, description: That of this job's file. }
        step: { type: integer }
        steps:
          type: array
          items:
            type: object
            properties:
              step: { type: integer }
              app: { type: string }
              follows: { $ref: "#/components/schemas/Ids", description: The earlier steps that it waits for. }
              jobs: { type: object, description: How many there are in each state., additionalProperties: { type: integer } }
        items: { type: array, description: "The jobs of a page of files, the newest file first.", items: { $ref: "#/components/schemas/WatchedJob" } }
        next: { type: [string, "null"] }
    JobGraph:
      type: object
      properties:
        jobs:
          type: array
          description: Each comes after its sources.
          items:
            type: object
            properties:
              id: { type: integer }
              name: { type: string }
              app: { type: string }
              state: { $ref: "#/components/schemas/JobState" }
        links:
          type: array
          items:
            type: object
            properties:
              source: { type: integer }
              job: { type: integer }
              kind: { enum: [input, after, parent], description: "The job takes results of the source, only waits for it, or was started by it." }
        truncated: { type: boolean }
    ResultTable:
      type: object
      required: [parameters, results, status, items, problems, next]
      properties:
        parameters: { $ref: "#/components/schemas/Texts", description: "The first columns: the index, and those of the job's table." }
        results: { $ref: "#/components/schemas/Texts", description: The columns that this page has from the packs' files. }
        status: { $ref: "#/components/schemas/Texts", description: "The last columns, as in packs.csv." }
        items:
          type: array
          description: Each row has its cells by column, less the empty ones.
          items: { type: object, additionalProperties: { type: string } }
        problems: { $ref: "#/components/schemas/Texts", description: Each says why a pack that is done has no results here. }
        next: { type: [string, "null"] }
    Feed:
      type: object
      description: An input that grows until its client closes it.
      required: [pieces, bytes, closed, failure]
      properties:
        pieces: { type: integer }
        bytes: { type: integer }
        closed: { type: boolean }
        failure: { type: [string, "null"], description: Why it was cut short. }
    PackCounts:
      type: object
      description: Over all rounds so far.
      required: [total, waiting, running, done, failed, cancelled]
      properties:
        total: { type: integer }
        waiting: { type: integer }
        running: { type: integer }
        done: { type: integer }
        failed: { type: integer }
        cancelled: { type: integer }
    Job:
      type: object
      required: [id, name, state, priority, packs]
      properties:
        id: { type: integer }
        name: { type: string }
        app: { type: string }
        owner: { type: string }
        state: { $ref: "#/components/schemas/JobState" }
        priority: { type: integer }
        packs: { $ref: "#/components/schemas/PackCounts" }
        columns: { $ref: "#/components/schemas/Texts" }
        figures: { $ref: "#/components/schemas/Figures" }
        warnings: { $ref: "#/components/schemas/Texts" }
        error: { type: [string, "null"] }
        submitted_at: { type: string, format: date-time }
        ended_at: { type: [string, "null"], format: date-time }
        time_left: { type: [number, "null"], description: "Of the present round, at its recent pace." }
        has_outputs: { type: boolean, description: "An app's job has outputs, and a command's has results for each pack." }
        waits_for_input: { type: boolean, description: Its app can plan nothing until there is news. }
        feed: { anyOf: [$ref: "#/components/schemas/Feed", type: "null"] }
        parent: { type: [integer, "null"], description: The job of which this one is a step. }
        children: { type: array, items: { type: integer }, description: "The jobs that it has started as its steps, in their order, less those that are deleted." }
        awaited_child: { type: [integer, "null"], description: "It waits for this step, or has ended while it did." }
    FailedAttempt:
      type: object
      required: [number, worker, exit_code, error, runtime, products]
      properties:
        number: { type: integer, description: "Among the pack's attempts, from 1." }
        worker: { type: string }
        exit_code: { type: [integer, "null"] }
        error: { type: string }
        runtime: { type: number }
        products: { $ref: "#/components/schemas/Products", description: "Its stdout and stderr, without files." }
    Pack:
      type: object
      required: [round, index, state, attempts, worker, backend, exit_code]
      properties:
        round: { type: integer }
        index: { type: integer }
        state: { $ref: "#/components/schemas/PackState" }
        attempts: { type: integer, description: Runs begun. }
        worker: { type: [string, "null"] }
        backend: { anyOf: [$ref: "#/components/schemas/Backend", type: "null"] }
        exit_code: { type: [integer, "null"] }
        error: { type: [string, "null"] }
        runtime: { type: [number, "null"] }
        peak_memory_bytes: { type: [integer, "null"], description: The most that one of a command's processes held. }
        cpu_time: { type: [number, "null"], description: The seconds of processor time that a command's processes took. }
        values: { $ref: "#/components/schemas/Texts" }
        products: { anyOf: [$ref: "#/components/schemas/Products", type: "null"] }
    Notices:
      type: object
      required: [items]
      properties:
        items:
          type: array
          items:
            type: object
            required: [target, state, problem]
            properties:
              target: { type: string, description: A webhook's URL is cut off after its host. }
              state: { enum: [waiting, pending, delivered, failed], description: "It is `waiting` until the job has ended, and `pending` while it is tried." }
              problem: { type: [string, "null"], description: Why it has not been delivered. }
    Explanation:
      type: object
      properties:
        can_run: { type: boolean, description: False if no connected worker could take the packs even when idle. }
        reason: { type: string }
    Load:
      type: object
      required: [total, busy]
      properties: { total: { type: integer, description: On offer now. }, busy: { type: integer } }
    Overview:
      type: object
      required: [workers, cpus, gpus, jobs, packs, throughput]
      properties:
        workers: { type: object, additionalProperties: { type: integer }, description: How many are in each state. }
        cpus: { $ref: "#/components/schemas/Load" }
        gpus: { $ref: "#/components/schemas/Load" }
        jobs: { type: object, additionalProperties: { type: integer }, description: How many are in each state. }
        packs: { type: object, properties: { waiting: { type: integer }, running: { type: integer } } }
        throughput:
          type: array
          description: Everyone's packs that ended in each 10 s of the last hour, oldest first. A restart clears it.
          items: { type: object, properties: { at_ms: { type: integer }, packs: { type: integer } } }
    UsageReport:
      type: object
      required: [from_ms, items, first_step_ms, step_ms, series]
      properties:
        from_ms: { type: integer, description: "Where the sums begin: `since`, rounded down to a stored period." }
        items: { type: array, description: The most core time comes first., items: { $ref: "#/components/schemas/UsageTotal" } }
        first_step_ms: { type: integer, description: When the first step of each series begins. }
        step_ms: { type: integer, description: The length of a step in milliseconds. }
        series:
          type: array
          description: The time in each step, for each of the first 40 items. The last takes in all further items.
          items:
            type: object
            properties:
              core_seconds: { type: array, items: { type: number } }
              gpu_seconds: { type: array, items: { type: number } }
    UsageTotal:
      type: object
      required: [name, core_seconds, gpu_seconds, packs, lost_core_seconds, lost_gpu_seconds]
      properties:
        name: { type: string, description: "The user, group or worker." }
        core_seconds: { type: number }
        gpu_seconds: { type: number }
        packs: { type: integer, description: Those that are done. }
        lost_core_seconds: { type: number, description: The part of `core_seconds` that was lost to evictions. }
        lost_gpu_seconds: { type: number, description: Likewise. }
    Timeline:
      type: object
      required: [from_ms, to_ms, truncated, lanes]
      properties:
        from_ms: { type: integer }
        to_ms: { type: integer }
        truncated: { type: boolean, description: Some packs are left out. }
        lanes:
          type: array
          items:
            type: object
            properties:
              worker: { type: string }
              spans: { type: array, items: { $ref: "#/components/schemas/Span" } }
    Span:
      type: object
      properties:
        round: { type: integer }
        index: { type: integer }
        state: { enum: [running, done, failed] }
        from_ms: { type: integer }
        to_ms: { type: integer, description: "When the master got the result, or now." }
    Failures:
      type: object
      required: [items, truncated]
      properties:
        items:
          type: array
          items:
            type: object
            properties:
              error: { type: string }
              exit_code: { type: [integer, "null"] }
              last_line: { type: string, description: The first one printed this last. The others' lines may differ in their numbers. }
              count: { type: integer }
              round: { type: integer }
              indices: { $ref: "#/components/schemas/Ids", description: The first 20 to fail. }
              workers: { $ref: "#/components/schemas/Texts", description: Up to 20 on which they last ran. }
              stderr: { type: string, description: The end of the first one's. }
        truncated: { type: boolean, description: There are rarer causes too. }
    RoundFigures:
      type: object
      properties:
        round: { type: integer, description: "The round that the step planned, from the results of the one before." }
        figures: { $ref: "#/components/schemas/Figures" }

    Hardware:
      type: object
      properties:
        os: { type: string }
        processor: { type: string }
        vector_instructions: { type: string }
        cpus: { type: integer, minimum: 1, maximum: 4096 }
        memory_bytes: { type: integer }
        gpus:
          type: array
          items:
            type: object
            properties:
              name: { type: string }
              identity: { type: string }
              memory_bytes: { type: integer }
              maker: { type: string, description: "`nvidia`, `amd`, `intel` or `other`." }
        paths:
          type: array
          items:
            type: object
            properties:
              backend: { $ref: "#/components/schemas/Backend" }
              ordinal: { type: integer }
              device: { type: string }
              gpu: { type: boolean }
              identity: { type: string, description: The same for one card under every back end. }
              memory_bytes: { type: integer }
              gflops: { type: number }
              problem: { type: string, description: Empty if the path works. }
              maker: { type: string }
    Worker:
      $ref: "#/components/schemas/Hardware"
      required: [id, name, state, backends, version]
      properties:
        id: { type: integer }
        name: { type: string }
        state: { enum: [ready, computing, in-use, paused, draining, benched, offline] }
        backends: { type: array, items: { $ref: "#/components/schemas/Backend" } }
        version: { type: string }
        tags: { $ref: "#/components/schemas/Texts" }
        running: { type: integer }
        reason: { type: [string, "null"], description: "Why it is benched or, for admins, why its owner has it." }
        key_problem: { type: [string, "null"], description: "Why it takes no releases and plug-ins, and what would mend that." }
        reserved_for: { type: [integer, "null"], description: A job. }
        sandbox: { type: string, description: "namespaces, landlock, off or none, with what stands in the way of a better one, and what would mend that." }
        shares: { $ref: "#/components/schemas/Shares" }
        packs_done: { type: integer, description: Since it joined. }
        computed: { type: number, description: The running time of those packs. }
        last_seen: { type: [string, "null"], format: date-time }
        absence: { enum: [asleep, stopped, silent, null], description: "How an offline worker went: it said that it falls asleep, it said that it stops, or it said nothing." }
        problems:
          type: array
          items:
            type: object
            properties:
              kind: { enum: [silent, not-woken, benched, sandbox, gpu, disk, idleness, release-key, outdated] }
              detail: { type: string }
        address: { type: [string, "null"], description: "For admins, where its last call came from." }
        own_addresses: { $ref: "#/components/schemas/Texts", description: "For admins, its machine's IPv4 addresses." }
        load: { anyOf: [$ref: "#/components/schemas/MachineLoad", type: "null"], description: "For admins, while it is online." }
        can_wake: { type: boolean, description: "For admins: it is offline, its owner allows waking it, and a neighbour is online." }
        waking: { type: [string, "null"], description: "For admins, how waking it goes, or why it cannot be woken though its owner allows it." }
    OrderOutcome:
      type: object
      properties:
        worker: { $ref: "#/components/schemas/Worker" }
        refusal: { type: [string, "null"], description: Why the order was not carried out for it. }
    MachineLoad:
      type: object
      description: Of the whole machine, with its owner's programs.
      properties:
        cpu: { type: number, description: "The share of all cores that is busy, from 0 to 1." }
        memory_bytes: { type: integer }
        free_memory_bytes: { type: integer }
        free_disk_bytes: { type: [integer, "null"], description: On the disk of the worker's data folder. }
    LogLine:
      type: object
      properties:
        at_ms: { type: integer, description: "Since 1970, by the worker's clock." }
        warning: { type: boolean }
        text: { type: string }
    Vitals:
      type: object
      properties:
        load: { $ref: "#/components/schemas/MachineLoad" }
        disk_reserve_bytes: { type: integer }
        networks:
          type: array
          maxItems: 16
          items:
            type: object
            properties:
              address: { type: string }
              network: { type: string, description: Such as 192.168.7.0/24. }
              mac: { type: string, description: Empty unless it may be woken. }
        wake:
          type: [object, "null"]
          description: Its owner allows it to be woken.
          properties:
            hours: { type: string, description: "A 1 or 0 for each of a week's 336 half hours, from Thursday 0:00 UTC: whether it computes then." }
            rest: { type: number, description: For so long no work wakes it. }
        falls_asleep: { type: boolean }
        log: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/LogLine" } }
    VitalsReply:
      type: object
      properties:
        wake: { type: array, items: { type: object, properties: { network: { type: string }, mac: { type: string } } } }
        interval: { type: number, description: Until the next are due. }
    Welcome:
      type: object
      properties: { worker: { type: integer }, urls: { $ref: "#/components/schemas/Texts" } }
    Profile:
      type: object
      required: [name, version]
      properties:
        name: { $ref: "#/components/schemas/Label" }
        version: { $ref: "#/components/schemas/Label" }
        hardware: { $ref: "#/components/schemas/Hardware" }
        tags: { $ref: "#/components/schemas/Texts" }
        apps: { type: object, additionalProperties: { type: integer }, description: "The version of each, and `(plug-ins)` if it takes those." }
        writable_share: { type: boolean, description: Any of its packs may write where others do. }
        takes_commands: { type: boolean, description: "Commands and plug-ins. Not where its sandbox is too weak for them, unless its owner chose that one." }
        allows_network: { type: boolean }
        sandbox: { type: string }
        always_on: { type: boolean, description: No owner takes it back. }
        machine: { $ref: "#/components/schemas/Texts", description: Up to four marks. Workers that share one have one vote among replicas. }
        release_key: { type: [string, "null"], description: The key that it trusts; empty if there is none. }
        shares: { $ref: "#/components/schemas/Shares" }
        pilot:
          type: [object, "null"]
          description: For a worker that stays only for a while. The master forgets it once it has gone.
          required: [group]
          properties:
            group: { $ref: "#/components/schemas/Label" }
            term: { type: [number, "null"], minimum: 0, description: The longest that it computes. }
    Demand:
      type: object
      properties:
        pilots: { type: integer, description: How many more the waiting packs would fill. }
        obstacle: { type: [string, "null"], description: What keeps such a pilot from the first job that it cannot serve. }
        present:
          type: array
          description: The connected pilots of the group. One is proven by a result, or by a minute at one pack.
          items: { type: object, properties: { name: { type: string }, proven: { type: boolean } } }
        newest: { anyOf: [$ref: "#/components/schemas/Profile", type: "null"], description: Of those. }
        urls: { $ref: "#/components/schemas/Texts" }
        blob_urls: { $ref: "#/components/schemas/Texts" }
    Hello:
      type: object
      required: [protocol, session, profile]
      properties:
        protocol: { const: 2 }
        session: { $ref: "#/components/schemas/Label" }
        profile: { $ref: "#/components/schemas/Profile" }
        kept: { $ref: "#/components/schemas/Ids" }
        descriptions: { type: array, items: { $ref: "#/components/schemas/App" } }
    Resources:
      type: object
      properties: { cpus: { type: integer }, gpus: { type: integer }, memory_bytes: { type: integer } }
    PackData:
      type: object
      properties:
        values: { $ref: "#/components/schemas/Texts" }
        instructions: { $ref: "#/components/schemas/Params" }
        files: { $ref: "#/components/schemas/Files" }
        input_blobs:
          type: array
          items: { $ref: "#/components/schemas/Part" }
          description: Those of the job's inputs that the pack reads; by default all.
        dealing:
          type: object
          description: Whom the plan means the pack for.
          properties:
            shards: { type: array, items: { type: integer }, description: Later rounds read these parts of the inputs again. }
            worker: { type: integer, description: "With 0, it is for the worker that last read its first shard." }
            on_gpu: { type: boolean }
            core_seconds: { type: number, description: How long one core is expected to take. }
        piece_reads:
          type: array
          description: In a plan, what the pack reads of the job's feed.
          items:
            type: object
            properties: { piece: { type: integer }, offset: { type: integer }, size: { type: integer } }
        pieces:
          type: array
          description: In a lease, the pieces that the step has. A part with only a size stands for bytes that it does not read.
          items:
            type: object
            properties: { number: { type: integer }, parts: { $ref: "#/components/schemas/Parts" }, path: { type: string } }
    Lease:
      type: object
      properties:
        attempt: { type: integer }
        job: { type: integer }
        round: { type: integer }
        index: { type: integer, description: -1 for a plan step. }
        resources: { $ref: "#/components/schemas/Resources" }
        data: { $ref: "#/components/schemas/PackData" }
        plan:
          type: object
          properties:
            state: { type: string }
            figures: { $ref: "#/components/schemas/Figures" }
            warnings: { $ref: "#/components/schemas/Texts" }
            backends: { type: array, items: { $ref: "#/components/schemas/Backend" } }
            workers: { type: integer }
            pool: { $ref: "#/components/schemas/Resources" }
            slots:
              type: array
              description: Each GPU that takes the job's packs, and each worker's other cores.
              items:
                type: object
                properties:
                  worker: { type: integer }
                  speed: { type: number, description: It is worth so many ordinary cores. }
                  link_bytes_per_second: { type: number }
                  is_gpu: { type: boolean }
                  is_measured: { type: boolean, description: "Its speed comes from packs, and not from its hardware alone." }
            link_bytes_per_second: { type: number, description: All slots share the master's link. }
            holders: { type: array, items: { type: integer }, description: "The worker that last read each shard, or 0." }
            feed: { anyOf: [$ref: "#/components/schemas/Feed", type: "null"] }
            child: { anyOf: [$ref: "#/components/schemas/ChildReport", type: "null"] }
        rivals:
          type: array
          items: { $ref: "#/components/schemas/Products" }
          description: Set if the task is to compare these results of the pack.
        checkpoint: { $ref: "#/components/schemas/Files", description: What an earlier attempt saved. }
    ChildReport:
      type: object
      description: What a plan step is told of the job that the last one started.
      properties:
        folder: { type: string, description: Its outputs are made files in this folder. }
        outputs: { $ref: "#/components/schemas/Texts" }
        figures: { $ref: "#/components/schemas/Figures" }
        warnings: { $ref: "#/components/schemas/Texts" }
    Result:
      type: object
      required: [attempt, outcome]
      properties:
        attempt: { type: integer }
        outcome:
          enum: [done, failed, refused, returned]
          description: A pack that is returned with an error found no room on the worker's disk.
        begun: { type: boolean, default: true }
        error: { type: string }
        exit_code: { type: integer }
        backend: { $ref: "#/components/schemas/Backend" }
        runtime: { type: number }
        waited: { type: number, description: "For so much of its runtime, its inputs were still arriving." }
        products: { $ref: "#/components/schemas/Products" }
        plan:
          type: object
          properties:
            packs: { type: array, items: { $ref: "#/components/schemas/PackData" } }
            pack_memory_bytes: { type: integer }
            result_bytes: { type: integer, description: "What the job has yet to store on the master, at least; 0 if unknown." }
            waits: { type: boolean, description: "The plan has no packs, and the next follows once the job has news." }
            passed_pieces: { type: integer, description: Later plan steps do without so many of the feed's first pieces. }
            child:
              type: [object, "null"]
              description: A job of a built-in app, which the plan starts and waits for.
              properties:
                app: { type: string }
                params: { $ref: "#/components/schemas/Params" }
                inputs: { $ref: "#/components/schemas/Files" }
            child_report: { anyOf: [$ref: "#/components/schemas/ChildReport", type: "null"], description: The master alone sets it. }
            state: { type: string }
            kept: { $ref: "#/components/schemas/Files" }
            figures: { $ref: "#/components/schemas/Figures" }
            warnings: { $ref: "#/components/schemas/Texts" }
            outputs: { $ref: "#/components/schemas/Files" }
        majority: { $ref: "#/components/schemas/Ids", description: The places of the rivals that agree. }
        lost_blob: { type: string, description: "Of a failure: the blob that the pack needed, and the master could not supply." }
        last_line: { type: string, description: "A command that failed printed this last, to stderr if it printed there." }
        peak_memory_bytes: { type: integer, description: The most that one of a command's processes held. }
        cpu_time: { type: number, description: Of all of a command's processes together. }
    SyncRequest:
      type: object
      required: [protocol, session, sequence]
      properties:
        protocol: { const: 2 }
        session: { type: string }
        sequence: { type: integer, description: Counts up; an overtaken request is ignored. }
        holdings:
          type: object
          properties:
            queued: { $ref: "#/components/schemas/Ids" }
            running: { $ref: "#/components/schemas/Ids" }
            uploading: { $ref: "#/components/schemas/Ids" }
            frozen: { $ref: "#/components/schemas/Ids" }
        results: { type: array, items: { $ref: "#/components/schemas/Result" } }
        known_jobs: { $ref: "#/components/schemas/Ids" }
        leaving: { type: boolean }
        withheld:
          type: [object, "null"]
          description: Why the machine's owner has it now.
          properties:
            paused: { type: boolean }
            reason: { type: string }
            lets_packs_finish: { type: boolean, description: "It takes no more packs, but those that have begun go on." }
        profile: { anyOf: [$ref: "#/components/schemas/Profile", type: "null"], description: If it has changed. }
        time_left: { type: [number, "null"], minimum: 0, description: Of a pilot's term. }
        traffic:
          type: object
          description: The blobs that the worker has fetched and sent since it started, and how long that took.
          properties:
            bytes: { type: integer, minimum: 0 }
            seconds: { type: number }
    SyncReply:
      type: object
      properties:
        receipts:
          type: array
          items:
            type: object
            properties: { attempt: { type: integer }, verdict: { enum: [accepted, closed, not-yours, incomplete] } }
        jobs:
          type: array
          items:
            $ref: "#/components/schemas/JobSpec"
            properties:
              id: { type: integer }
              app_version: { type: integer }
              owner: { type: string }
              columns: { $ref: "#/components/schemas/Texts" }
        leases: { type: array, items: { $ref: "#/components/schemas/Lease" } }
        stop: { $ref: "#/components/schemas/Ids", description: Kill these and report nothing. }
        recall: { $ref: "#/components/schemas/Ids", description: Return these unless they have begun. }
        evict: { $ref: "#/components/schemas/Ids", description: Return these unless they have been computed. }
        freeze: { $ref: "#/components/schemas/Ids", description: "Suspend these, which frees their cores." }
        thaw: { $ref: "#/components/schemas/Ids", description: Let these go on. }
        relay: { $ref: "#/components/schemas/Ids", description: Someone follows what these print. }
        lost_blobs: { $ref: "#/components/schemas/Parts", description: The master has no sound copy of these. A worker that has one uploads it. }
        deletion_mark: { type: integer, description: It changes whenever a job may have been deleted. }
        wants_profile: { type: boolean, description: "The master was restored from a backup, so the next request should bear the profile." }
        urls: { $ref: "#/components/schemas/Texts" }
        poll_time: { type: number }
