security:
- key: []
paths:
  /users/{user_id}/recommendations:
    get:
      parameters:
      - in: query
        name: n
        description: How many to list, 10 by default.
        schema:
          type: integer
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        description: How many to skip. `n + offset` is at most 1000.
        schema:
          type: integer
          minimum: 0
          maximum: 999
        required: false
      - in: query
        name: model
        description: A kept version to use in place of the active one.
        schema:
          type: integer
          minimum: 1
          maximum: 2147483647
        required: false
      - in: query
        name: placement
        description: The spot that the list is for. Its stored options are the defaults.
        schema:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$
        required: false
      - in: query
        name: filter
        description: A condition on attributes, such as `genres IN ('jazz', 'blues')
          AND year >= 1990`.
        schema:
          type: string
          maxLength: 2000
        required: false
      - in: query
        name: exclude
        description: Item ids to leave out. In a query, `a,b` is two ids unless it
          is itself an id.
        schema:
          type: array
          minItems: 0
          maxItems: 5000
          items:
            type: string
            minLength: 1
            maxLength: 256
        required: false
        explode: true
        style: form
      - in: query
        name: boost
        description: A condition like `filter`. The items that match have their scores
          multiplied.
        schema:
          type: string
          maxLength: 2000
        required: false
      - in: query
        name: boost_factor
        description: What `boost` multiplies by, 2 by default. A factor under 1 demotes.
        schema:
          type: number
          minimum: 0.0
          maximum: 1000.0
        required: false
      - in: query
        name: boosts
        description: Several boosts at once. A factor of 100 or more puts every match
          first. As JSON.
        schema:
          type: string
        required: false
      - in: query
        name: pins
        description: Fixed places, counted from 1, each for an `item_id` or for the
          best match of a `filter`. As JSON.
        schema:
          type: string
        required: false
      - in: query
        name: limit_per
        description: At most so many items with one value or tag of an attribute,
          on all pages together. Such as `brand:2`.
        schema:
          type: array
          minItems: 0
          maxItems: 5
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: query
        description: Only items whose texts have words that start with these.
        schema:
          type: string
          maxLength: 200
        required: false
      - in: query
        name: attributes
        description: Each listed item carries these.
        schema:
          type: array
          minItems: 0
          maxItems: 50
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: diversity
        description: 'From 0 to 1: how far relevance yields to variety, and to each
          of the user''s interests.'
        schema:
          type: number
          minimum: 0.0
          maximum: 1.0
        required: false
      - in: query
        name: explore
        description: The share of places that go to long-tail and new items.
        schema:
          type: number
          minimum: 0.0
          maximum: 1.0
        required: false
      - in: query
        name: seed
        description: Another seed explores other items.
        schema:
          type: integer
          minimum: 0
          maximum: 2147483647
        required: false
      - in: query
        name: include_seen
        description: Also offer what the user has rated.
        schema:
          type: boolean
        required: false
      - in: query
        name: hide_after
        description: 'Only these kinds of row make an item seen: types of event, `like`,
          `rating`. A disliked item stays out.'
        schema:
          type: array
          minItems: 0
          maxItems: 102
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: only_seen
        description: Offer only the user's own items, the most likely next first.
        schema:
          type: boolean
        required: false
      - in: query
        name: explain
        description: Give each item an `explanation`.
        schema:
          type: boolean
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Recommendations'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Recommend items to a user, best first
      description: It reflects every rating stored so far. An unknown user gets a
        fallback list, such as the trending items.
      tags:
      - recommendations
      operationId: get_recommendations
      x-role: read
    parameters:
    - name: user_id
      in: path
      example: ann
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
  /recommendations:
    post:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Recommendations'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RecommendationRequest'
            example:
              user_id: ann
              n: 5
      summary: Recommend items for a user, a session or a basket, with the options
        in a body
      tags:
      - recommendations
      operationId: post_recommendations
      x-role: read
  /groups/recommendations:
    post:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GroupRecommendations'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GroupRequest'
            example:
              user_ids:
              - ann
              - bob
              n: 5
      summary: Recommend one list to a group of users
      description: Nothing that a member has rated is offered. `predicted_rating`
        is the mean of the members' predicted ratings.
      tags:
      - recommendations
      operationId: recommend_to_group
      x-role: read
  /predictions:
    post:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Predictions'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Pairs'
            example:
              pairs:
              - user_id: ann
                item_id: mug
      summary: Predict a rating for each pair of a user and an item, in the order
        given
      tags:
      - recommendations
      operationId: predict
      x-role: read
  /trending:
    get:
      parameters:
      - in: query
        name: n
        description: How many to list, 10 by default.
        schema:
          type: integer
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        description: How many to skip. `n + offset` is at most 1000.
        schema:
          type: integer
          minimum: 0
          maximum: 999
        required: false
      - in: query
        name: model
        description: A kept version to use in place of the active one.
        schema:
          type: integer
          minimum: 1
          maximum: 2147483647
        required: false
      - in: query
        name: placement
        description: The spot that the list is for. Its stored options are the defaults.
        schema:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$
        required: false
      - in: query
        name: filter
        description: A condition on attributes, such as `genres IN ('jazz', 'blues')
          AND year >= 1990`.
        schema:
          type: string
          maxLength: 2000
        required: false
      - in: query
        name: exclude
        description: Item ids to leave out. In a query, `a,b` is two ids unless it
          is itself an id.
        schema:
          type: array
          minItems: 0
          maxItems: 5000
          items:
            type: string
            minLength: 1
            maxLength: 256
        required: false
        explode: true
        style: form
      - in: query
        name: boost
        description: A condition like `filter`. The items that match have their scores
          multiplied.
        schema:
          type: string
          maxLength: 2000
        required: false
      - in: query
        name: boost_factor
        description: What `boost` multiplies by, 2 by default. A factor under 1 demotes.
        schema:
          type: number
          minimum: 0.0
          maximum: 1000.0
        required: false
      - in: query
        name: boosts
        description: Several boosts at once. A factor of 100 or more puts every match
          first. As JSON.
        schema:
          type: string
        required: false
      - in: query
        name: pins
        description: Fixed places, counted from 1, each for an `item_id` or for the
          best match of a `filter`. As JSON.
        schema:
          type: string
        required: false
      - in: query
        name: limit_per
        description: At most so many items with one value or tag of an attribute,
          on all pages together. Such as `brand:2`.
        schema:
          type: array
          minItems: 0
          maxItems: 5
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: query
        description: Only items whose texts have words that start with these.
        schema:
          type: string
          maxLength: 200
        required: false
      - in: query
        name: attributes
        description: Each listed item carries these.
        schema:
          type: array
          minItems: 0
          maxItems: 50
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: diversity
        description: 'From 0 to 1: how far relevance yields to variety, and to each
          of the user''s interests.'
        schema:
          type: number
          minimum: 0.0
          maximum: 1.0
        required: false
      - in: query
        name: explore
        description: The share of places that go to long-tail and new items.
        schema:
          type: number
          minimum: 0.0
          maximum: 1.0
        required: false
      - in: query
        name: seed
        description: Another seed explores other items.
        schema:
          type: integer
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ItemList'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List the items with the most recent likes, as of the last training
      tags:
      - discovery
      operationId: get_trending
      x-role: read
  /items/{item_id}/similar:
    get:
      parameters:
      - in: query
        name: n
        description: How many to list, 10 by default.
        schema:
          type: integer
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        description: How many to skip. `n + offset` is at most 1000.
        schema:
          type: integer
          minimum: 0
          maximum: 999
        required: false
      - in: query
        name: model
        description: A kept version to use in place of the active one.
        schema:
          type: integer
          minimum: 1
          maximum: 2147483647
        required: false
      - in: query
        name: placement
        description: The spot that the list is for. Its stored options are the defaults.
        schema:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$
        required: false
      - in: query
        name: filter
        description: A condition on attributes, such as `genres IN ('jazz', 'blues')
          AND year >= 1990`.
        schema:
          type: string
          maxLength: 2000
        required: false
      - in: query
        name: exclude
        description: Item ids to leave out. In a query, `a,b` is two ids unless it
          is itself an id.
        schema:
          type: array
          minItems: 0
          maxItems: 5000
          items:
            type: string
            minLength: 1
            maxLength: 256
        required: false
        explode: true
        style: form
      - in: query
        name: boost
        description: A condition like `filter`. The items that match have their scores
          multiplied.
        schema:
          type: string
          maxLength: 2000
        required: false
      - in: query
        name: boost_factor
        description: What `boost` multiplies by, 2 by default. A factor under 1 demotes.
        schema:
          type: number
          minimum: 0.0
          maximum: 1000.0
        required: false
      - in: query
        name: boosts
        description: Several boosts at once. A factor of 100 or more puts every match
          first. As JSON.
        schema:
          type: string
        required: false
      - in: query
        name: pins
        description: Fixed places, counted from 1, each for an `item_id` or for the
          best match of a `filter`. As JSON.
        schema:
          type: string
        required: false
      - in: query
        name: limit_per
        description: At most so many items with one value or tag of an attribute,
          on all pages together. Such as `brand:2`.
        schema:
          type: array
          minItems: 0
          maxItems: 5
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: query
        description: Only items whose texts have words that start with these.
        schema:
          type: string
          maxLength: 200
        required: false
      - in: query
        name: attributes
        description: Each listed item carries these.
        schema:
          type: array
          minItems: 0
          maxItems: 50
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: diversity
        description: 'From 0 to 1: how far relevance yields to variety, and to each
          of the user''s interests.'
        schema:
          type: number
          minimum: 0.0
          maximum: 1.0
        required: false
      - in: query
        name: explore
        description: The share of places that go to long-tail and new items.
        schema:
          type: number
          minimum: 0.0
          maximum: 1.0
        required: false
      - in: query
        name: seed
        description: Another seed explores other items.
        schema:
          type: integer
          minimum: 0
          maximum: 2147483647
        required: false
      - in: query
        name: include_seen
        description: Also offer what the user has rated.
        schema:
          type: boolean
        required: false
      - in: query
        name: hide_after
        description: 'Only these kinds of row make an item seen: types of event, `like`,
          `rating`. A disliked item stays out.'
        schema:
          type: array
          minItems: 0
          maxItems: 102
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: only_seen
        description: Offer only the user's own items, the most likely next first.
        schema:
          type: boolean
        required: false
      - in: query
        name: user_id
        description: Leave out what this user has seen, and go by their similarity
          reports if they made any.
        schema:
          type: string
          minLength: 1
          maxLength: 256
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SimilarItems'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List similar items, judged by ratings and attributes together
      tags:
      - discovery
      operationId: get_similar_items
      x-role: read
    parameters:
    - name: item_id
      in: path
      example: mug
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
  /items/{item_id}/together:
    get:
      parameters:
      - in: query
        name: n
        description: How many to list, 10 by default.
        schema:
          type: integer
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        description: How many to skip. `n + offset` is at most 1000.
        schema:
          type: integer
          minimum: 0
          maximum: 999
        required: false
      - in: query
        name: model
        description: A kept version to use in place of the active one.
        schema:
          type: integer
          minimum: 1
          maximum: 2147483647
        required: false
      - in: query
        name: placement
        description: The spot that the list is for. Its stored options are the defaults.
        schema:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$
        required: false
      - in: query
        name: filter
        description: A condition on attributes, such as `genres IN ('jazz', 'blues')
          AND year >= 1990`.
        schema:
          type: string
          maxLength: 2000
        required: false
      - in: query
        name: exclude
        description: Item ids to leave out. In a query, `a,b` is two ids unless it
          is itself an id.
        schema:
          type: array
          minItems: 0
          maxItems: 5000
          items:
            type: string
            minLength: 1
            maxLength: 256
        required: false
        explode: true
        style: form
      - in: query
        name: boost
        description: A condition like `filter`. The items that match have their scores
          multiplied.
        schema:
          type: string
          maxLength: 2000
        required: false
      - in: query
        name: boost_factor
        description: What `boost` multiplies by, 2 by default. A factor under 1 demotes.
        schema:
          type: number
          minimum: 0.0
          maximum: 1000.0
        required: false
      - in: query
        name: boosts
        description: Several boosts at once. A factor of 100 or more puts every match
          first. As JSON.
        schema:
          type: string
        required: false
      - in: query
        name: pins
        description: Fixed places, counted from 1, each for an `item_id` or for the
          best match of a `filter`. As JSON.
        schema:
          type: string
        required: false
      - in: query
        name: limit_per
        description: At most so many items with one value or tag of an attribute,
          on all pages together. Such as `brand:2`.
        schema:
          type: array
          minItems: 0
          maxItems: 5
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: query
        description: Only items whose texts have words that start with these.
        schema:
          type: string
          maxLength: 200
        required: false
      - in: query
        name: attributes
        description: Each listed item carries these.
        schema:
          type: array
          minItems: 0
          maxItems: 50
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: diversity
        description: 'From 0 to 1: how far relevance yields to variety, and to each
          of the user''s interests.'
        schema:
          type: number
          minimum: 0.0
          maximum: 1.0
        required: false
      - in: query
        name: explore
        description: The share of places that go to long-tail and new items.
        schema:
          type: number
          minimum: 0.0
          maximum: 1.0
        required: false
      - in: query
        name: seed
        description: Another seed explores other items.
        schema:
          type: integer
          minimum: 0
          maximum: 2147483647
        required: false
      - in: query
        name: include_seen
        description: Also offer what the user has rated.
        schema:
          type: boolean
        required: false
      - in: query
        name: hide_after
        description: 'Only these kinds of row make an item seen: types of event, `like`,
          `rating`. A disliked item stays out.'
        schema:
          type: array
          minItems: 0
          maxItems: 102
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: only_seen
        description: Offer only the user's own items, the most likely next first.
        schema:
          type: boolean
        required: false
      - in: query
        name: explain
        description: Give each item an `explanation`.
        schema:
          type: boolean
        required: false
      - in: query
        name: user_id
        description: The user who has the item in their basket.
        schema:
          type: string
          minLength: 1
          maxLength: 256
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Together'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List what goes with this item in one order
      tags:
      - discovery
      operationId: get_together
      x-role: read
    parameters:
    - name: item_id
      in: path
      example: mug
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
  /users/{user_id}/similar:
    get:
      parameters:
      - in: query
        name: n
        description: How many to list, 10 by default.
        schema:
          type: integer
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        description: How many to skip. `n + offset` is at most 1000.
        schema:
          type: integer
          minimum: 0
          maximum: 999
        required: false
      - in: query
        name: model
        description: A kept version to use in place of the active one.
        schema:
          type: integer
          minimum: 1
          maximum: 2147483647
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SimilarUsers'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List users with similar likes
      tags:
      - discovery
      operationId: get_similar_users
      x-role: read
    parameters:
    - name: user_id
      in: path
      example: ann
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
  /users/{user_id}/similarities:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReportsReceipt'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Report how similar pairs of items seem to this user, from 0 to 1
      tags:
      - discovery
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
              - $ref: '#/components/schemas/SimilarityReport'
              - type: array
                items:
                  $ref: '#/components/schemas/SimilarityReport'
                maxItems: 10000
              - type: object
                properties:
                  items:
                    type: array
                    items:
                      $ref: '#/components/schemas/SimilarityReport'
                    maxItems: 10000
                required:
                - items
                additionalProperties: false
            example:
            - item_id: mug
              other_item_id: teapot
              similarity: 0.8
      operationId: report_similarities
      x-role: write
    parameters:
    - name: user_id
      in: path
      example: ann
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
  /admin/similarity-clusters:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ClusterPage'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Group users by the attributes that they judge similarity by
      tags:
      - discovery
      operationId: list_similarity_clusters
      x-role: admin
  /ratings:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RatingsReceipt'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Store one rating, like or event, or a batch
      description: 'Either all the rows are stored or none is. Unknown users and items
        are created. Of several ratings by one user for

        one item, the one with the newest timestamp is kept, and at a tie the last
        received. Every like and event is kept.

        One that comes without a timestamp, and repeats its pair''s last row within
        a minute, is taken for a retry.'
      tags:
      - ratings
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
              - $ref: '#/components/schemas/Rating'
              - type: array
                items:
                  $ref: '#/components/schemas/Rating'
                maxItems: 10000
              - type: object
                properties:
                  items:
                    type: array
                    items:
                      $ref: '#/components/schemas/Rating'
                    maxItems: 10000
                required:
                - items
                additionalProperties: false
            example:
            - user_id: ann
              item_id: mug
              event: purchase
              count: 2
              value: 18.5
            - user_id: ann
              item_id: teapot
              event: view
      operationId: post_ratings
      x-role: write
  /users/{user_id}/ratings:
    get:
      parameters:
      - in: query
        name: n
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/History'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List a user's ratings, newest first
      tags:
      - ratings
      operationId: get_history
      x-role: read
    parameters:
    - name: user_id
      in: path
      example: ann
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
  /users/{user_id}/events:
    get:
      parameters:
      - in: query
        name: n
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EventLog'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List a user's likes and events, newest first
      tags:
      - ratings
      operationId: get_events
      x-role: read
    parameters:
    - name: user_id
      in: path
      example: ann
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
  /users/{user_id}/ratings/{item_id}:
    delete:
      parameters:
      - in: query
        name: event
        description: Withdraw only this type of event, or only `like` or `rating`.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '204':
          description: No Content
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Withdraw a user's rating of an item and their events for it, or one
        type of event
      tags:
      - ratings
      operationId: withdraw_rating
      x-role: write
    parameters:
    - name: user_id
      in: path
      example: ann
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
    - name: item_id
      in: path
      example: mug
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
  /users/{user_id}/merge:
    post:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MergeReceipt'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Merge'
            example:
              from: visitor-7
      summary: Move another user's rows to this one
      description: 'The other id becomes an alias: later rows, withdrawals and a deletion
        that name it apply to this user.'
      tags:
      - ratings
      operationId: merge_user
      x-role: write
    parameters:
    - name: user_id
      in: path
      example: ann
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
  /items:
    post:
      parameters:
      - in: query
        name: replace
        description: A row's `attributes` replace all the stored ones.
        schema:
          type: boolean
          default: false
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UpsertReceipt'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Create or update a batch
      description: 'Either all the rows are stored or none is. A field or an attribute
        that a row leaves out stays as it is, and a

        null removes an attribute.'
      tags:
      - items
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
              - $ref: '#/components/schemas/Item'
              - type: array
                items:
                  $ref: '#/components/schemas/Item'
                maxItems: 10000
              - type: object
                properties:
                  items:
                    type: array
                    items:
                      $ref: '#/components/schemas/Item'
                    maxItems: 10000
                required:
                - items
                additionalProperties: false
            example:
            - item_id: mug
              attributes:
                title: Blue mug
                price: 9.25
      operationId: upsert_items
      x-role: write
    patch:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UpsertReceipt'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Change some attributes of a batch
      description: 'Nothing is created: if any id is unknown, the answer is 404 and
        no row is stored. A null removes an attribute.'
      tags:
      - items
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
              - $ref: '#/components/schemas/Item'
              - type: array
                items:
                  $ref: '#/components/schemas/Item'
                maxItems: 10000
              - type: object
                properties:
                  items:
                    type: array
                    items:
                      $ref: '#/components/schemas/Item'
                    maxItems: 10000
                required:
                - items
                additionalProperties: false
            example:
            - item_id: mug
              attributes:
                title: Blue mug
                price: 9.25
      operationId: patch_items
      x-role: write
    get:
      parameters:
      - in: query
        name: n
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ItemPage'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List them in the order of their ids
      tags:
      - items
      operationId: list_items
      x-role: read
  /items/{item_id}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Item'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Read one
      tags:
      - items
      operationId: get_item
      x-role: read
    parameters:
    - name: item_id
      in: path
      example: mug
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
    put:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Item'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ItemBody'
            example:
              attributes:
                title: Blue mug
                price: 9.25
      summary: Create or replace one
      tags:
      - items
      operationId: put_item
      x-role: write
    patch:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Item'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ItemBody'
            example:
              attributes:
                title: Blue mug
                price: 9.25
      summary: Change some attributes of one
      description: A null removes an attribute.
      tags:
      - items
      operationId: patch_item
      x-role: write
    delete:
      responses:
        '204':
          description: No Content
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Delete one
      tags:
      - items
      operationId: delete_item
      x-role: write
  /users:
    post:
      parameters:
      - in: query
        name: replace
        description: A row's `attributes` replace all the stored ones.
        schema:
          type: boolean
          default: false
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UpsertReceipt'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Create or update a batch
      description: 'Either all the rows are stored or none is. A field or an attribute
        that a row leaves out stays as it is, and a

        null removes an attribute.'
      tags:
      - users
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
              - $ref: '#/components/schemas/User'
              - type: array
                items:
                  $ref: '#/components/schemas/User'
                maxItems: 10000
              - type: object
                properties:
                  items:
                    type: array
                    items:
                      $ref: '#/components/schemas/User'
                    maxItems: 10000
                required:
                - items
                additionalProperties: false
            example:
            - user_id: ann
              attributes:
                country: fr
      operationId: upsert_users
      x-role: write
    patch:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UpsertReceipt'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Change some attributes of a batch
      description: 'Nothing is created: if any id is unknown, the answer is 404 and
        no row is stored. A null removes an attribute.'
      tags:
      - users
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
              - $ref: '#/components/schemas/User'
              - type: array
                items:
                  $ref: '#/components/schemas/User'
                maxItems: 10000
              - type: object
                properties:
                  items:
                    type: array
                    items:
                      $ref: '#/components/schemas/User'
                    maxItems: 10000
                required:
                - items
                additionalProperties: false
            example:
            - user_id: ann
              attributes:
                country: fr
      operationId: patch_users
      x-role: write
    get:
      parameters:
      - in: query
        name: n
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UserPage'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List them in the order of their ids
      tags:
      - users
      operationId: list_users
      x-role: read
  /users/{user_id}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Read one
      tags:
      - users
      operationId: get_user
      x-role: read
    parameters:
    - name: user_id
      in: path
      example: ann
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
    put:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UserBody'
            example:
              attributes:
                country: fr
      summary: Create or replace one
      tags:
      - users
      operationId: put_user
      x-role: write
    patch:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UserBody'
            example:
              attributes:
                country: fr
      summary: Change some attributes of one
      description: A null removes an attribute.
      tags:
      - users
      operationId: patch_user
      x-role: write
    delete:
      responses:
        '204':
          description: No Content
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Delete one
      tags:
      - users
      operationId: delete_user
      x-role: write
  /users/{user_id}/export:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Export all that is stored about a user
      tags:
      - privacy
      operationId: export_user
      x-role: read
    parameters:
    - name: user_id
      in: path
      example: ann
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
  /admin/methods:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MethodPage'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: The methods, with their parameters
      tags:
      - admin
      operationId: list_methods
      x-role: admin
  /admin/retrain:
    post:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '202':
          description: Accepted
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Queued'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: false
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Retrain'
            example:
              seed: 0
      summary: Queue a training job
      description: If an identical one is waiting, this returns it.
      tags:
      - admin
      operationId: retrain
      x-role: admin
  /admin/jobs:
    get:
      parameters:
      - in: query
        name: n
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobPage'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Jobs, newest first
      tags:
      - admin
      operationId: list_jobs
      x-role: admin
  /admin/jobs/{job_id}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: A job's status and progress
      tags:
      - admin
      operationId: get_job
      x-role: admin
    parameters:
    - name: job_id
      in: path
      example: 1
      required: true
      schema:
        type: integer
        maximum: 2147483647
        minimum: 1
  /admin/jobs/{job_id}/cancel:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Cancel a job that has not finished
      tags:
      - admin
      operationId: cancel_job
      x-role: admin
    parameters:
    - name: job_id
      in: path
      example: 1
      required: true
      schema:
        type: integer
        maximum: 2147483647
        minimum: 1
  /admin/models:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VersionPage'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Kept model versions with their reports, newest first
      tags:
      - admin
      operationId: list_versions
      x-role: admin
  /admin/models/{version}/activate:
    post:
      responses:
        '202':
          description: Accepted
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Activation'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Activation'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Roll back or forward
      description: 'A rollback holds against automatic retrains until someone trains,
        or activates the newest version.

        A version from a release with another artifact format is trained again, and
        the result becomes active.'
      tags:
      - admin
      operationId: activate_version
      x-role: admin
    parameters:
    - name: version
      in: path
      example: 1
      required: true
      schema:
        type: integer
        maximum: 2147483647
        minimum: 1
  /admin/models/release:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Release'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: End a rollback's hold, so that automatic retrains go on with the active
        version's method
      tags:
      - admin
      operationId: release_hold
      x-role: admin
  /admin/scale:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Scale'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: The scale, the like threshold and the strengths of events
      tags:
      - admin
      operationId: get_scale
      x-role: admin
    patch:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Scale'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Scale'
            example:
              events:
                share: 0.8
      summary: Change any of them
      description: Stored ratings must fit the new scale. Lists follow from the next
        training on, which the worker starts by itself.
      tags:
      - admin
      operationId: change_scale
      x-role: admin
  /admin/placements:
    get:
      parameters:
      - in: query
        name: n
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlacementPage'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List the placements that have stored options, and the labels in use
      tags:
      - placements
      operationId: list_placements
      x-role: admin
  /admin/placements/{name}:
    put:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Placement'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Placement'
            example:
              n: 8
              diversity: 0.3
      summary: Store a placement's default options, in place of all that it had
      description: A request's own options win, except that both filters hold. A change
        ends an A/B test of this placement's options.
      tags:
      - placements
      operationId: put_placement
      x-role: admin
    parameters:
    - name: name
      in: path
      example: home
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Placement'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Read a placement's options
      tags:
      - placements
      operationId: get_placement
      x-role: admin
    delete:
      responses:
        '204':
          description: No Content
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Delete a placement's options. Its name goes on as a label, and its
        results stay
      tags:
      - placements
      operationId: delete_placement
      x-role: admin
  /admin/placements/{name}/results:
    get:
      parameters:
      - in: query
        name: days
        description: The lists of so many days in UTC, today included.
        schema:
          type: integer
          default: 7
          minimum: 1
          maximum: 366
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlacementResults'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Count a placement's lists, and the events and the value that carry
        their ids
      tags:
      - placements
      operationId: get_placement_results
      x-role: admin
    parameters:
    - name: name
      in: path
      example: home
      required: true
      schema:
        type: string
        minLength: 1
        maxLength: 256
  /admin/experiments:
    post:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '202':
          description: Accepted
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Started'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: false
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ExperimentRequest'
            example:
              name: Baselines
              methods:
              - method: popular
              - method: trending
              folds: 2
      summary: Queue an experiment
      tags:
      - experiments
      operationId: start_experiment
      x-role: admin
    get:
      parameters:
      - in: query
        name: n
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExperimentPage'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List experiments, newest first, without the results of their batches
      tags:
      - experiments
      operationId: list_experiments
      x-role: admin
  /admin/experiments/{experiment_id}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Experiment'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Get an experiment's status and its results so far, overall and for
        each batch
      tags:
      - experiments
      operationId: get_experiment
      x-role: admin
    parameters:
    - name: experiment_id
      in: path
      example: 1
      required: true
      schema:
        type: integer
        maximum: 2147483647
        minimum: 1
    delete:
      responses:
        '204':
          description: No Content
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Delete an experiment and its results
      tags:
      - experiments
      operationId: delete_experiment
      x-role: admin
  /admin/experiments/{experiment_id}/users:
    get:
      parameters:
      - in: query
        name: n
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      - in: query
        name: variant
        schema:
          type: integer
          default: 1
          minimum: 1
          maximum: 2147483647
        required: false
      - in: query
        name: batch
        schema:
          type: integer
          default: 1
          minimum: 1
          maximum: 2147483647
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UserResultPage'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List one variant's results in one batch, for each user and item
      tags:
      - experiments
      operationId: list_experiment_users
      x-role: admin
    parameters:
    - name: experiment_id
      in: path
      example: 1
      required: true
      schema:
        type: integer
        maximum: 2147483647
        minimum: 1
  /admin/experiments/{experiment_id}/export:
    get:
      parameters:
      - in: query
        name: table
        schema:
          type: string
          default: ratings
          enum:
          - ratings
          - lists
          - users
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            text/csv:
              schema:
                type: string
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Download the test ratings, the lists or each user's metrics as CSV
      description: The file's name ends in `-partial.csv` if the experiment is unfinished,
        or if retention has dropped some rows.
      tags:
      - experiments
      operationId: export_experiment
      x-role: admin
    parameters:
    - name: experiment_id
      in: path
      example: 1
      required: true
      schema:
        type: integer
        maximum: 2147483647
        minimum: 1
  /admin/experiments/{experiment_id}/promote:
    post:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '202':
          description: Accepted
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Queued'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: false
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Promotion'
            example:
              variant: 1
      summary: Train the winner on all the data, and activate it
      tags:
      - experiments
      operationId: promote_experiment
      x-role: admin
    parameters:
    - name: experiment_id
      in: path
      example: 1
      required: true
      schema:
        type: integer
        maximum: 2147483647
        minimum: 1
  /admin/schedules:
    post:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Schedule'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ScheduleRequest'
            example:
              name: Baselines
              methods:
              - method: popular
              - method: trending
              folds: 2
              every_hours: 168
      summary: Schedule an experiment to run later, once or repeatedly
      description: If the same schedule exists, this returns it.
      tags:
      - experiments
      operationId: create_schedule
      x-role: admin
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulePage'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List scheduled experiments
      tags:
      - experiments
      operationId: list_schedules
      x-role: admin
  /admin/schedules/{schedule_id}:
    put:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Schedule'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ScheduleRequest'
            example:
              name: Baselines
              methods:
              - method: popular
              - method: trending
              folds: 2
              every_hours: 168
      summary: Replace a schedule's experiment and times
      tags:
      - experiments
      operationId: put_schedule
      x-role: admin
    parameters:
    - name: schedule_id
      in: path
      example: 1
      required: true
      schema:
        type: integer
        maximum: 2147483647
        minimum: 1
    delete:
      responses:
        '204':
          description: No Content
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Delete a schedule, cancel its run if that is still queued, and keep
        the experiments that it has run
      tags:
      - experiments
      operationId: delete_schedule
      x-role: admin
  /admin/monitoring:
    get:
      parameters:
      - in: query
        name: days
        description: How many days, today included.
        schema:
          type: integer
          default: 30
          minimum: 1
          maximum: 3660
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DayPage'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List live quality by day and model version, oldest first
      tags:
      - monitoring
      operationId: list_live_quality
      x-role: admin
  /admin/ab-tests:
    post:
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AbTest'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AbTestRequest'
            example:
              placement: home
              options:
                n: 8
                diversity: 0.6
              metric: clicks
      summary: Start an A/B test, which splits users between two versions, or between
        two sets of a placement's options
      description: Automatic retrains wait for a test of versions, and training or
        activating a version ends it.
      tags:
      - monitoring
      operationId: start_ab_test
      x-role: admin
    get:
      parameters:
      - in: query
        name: n
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_ENTITY'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AbTestPage'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List A/B tests, newest first
      tags:
      - monitoring
      operationId: list_ab_tests
      x-role: admin
  /admin/ab-tests/{test_id}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AbTest'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Get the live quality of the control and the challenger, and their differences
      tags:
      - monitoring
      operationId: get_ab_test
      x-role: admin
    parameters:
    - name: test_id
      in: path
      example: 1
      required: true
      schema:
        type: integer
        maximum: 2147483647
        minimum: 1
  /admin/ab-tests/{test_id}/stop:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AbTest'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Stop an A/B test, so that everyone gets the control again
      tags:
      - monitoring
      operationId: stop_ab_test
      x-role: admin
    parameters:
    - name: test_id
      in: path
      example: 1
      required: true
      schema:
        type: integer
        maximum: 2147483647
        minimum: 1
  /health/live:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Check that the process answers
      tags:
      - health
      operationId: check_live
      security: []
  /health/ready:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Check that the database answers and takes writes, and that a model
        is loaded if there is one
      tags:
      - health
      operationId: check_ready
      security: []
  /metrics:
    get:
      responses:
        '200':
          description: OK
          content:
            text/plain:
              schema:
                type: string
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Get the Prometheus metrics of all web workers
      tags:
      - health
      operationId: get_metrics
      x-role: read
info:
  title: Cascade
  version: 0.1.0
tags:
- name: recommendations
  description: Recommendation lists and predicted ratings.
- name: discovery
  description: Trending, similar and complementary items; similar users.
- name: ratings
  description: What users think of items.
- name: items
  description: Items and their attributes.
- name: users
  description: Users and their attributes.
- name: privacy
  description: A user's own data.
- name: admin
  description: Training, jobs and model versions.
- name: placements
  description: Spots in the application, with their options and results.
- name: experiments
  description: Compare methods on held-out ratings.
- name: monitoring
  description: How good the lists that users got turned out to be.
- name: health
  description: For load balancers and monitoring.
openapi: 3.1.0
components:
  schemas:
    Cause:
      type: object
      properties:
        status:
          type: integer
        field:
          type:
          - string
          - 'null'
          example: '[2].rating'
        message:
          type: string
          example: 55 is off the scale 1 to 5
      required:
      - field
      - message
      - status
      additionalProperties: false
    Error:
      type: object
      properties:
        error:
          $ref: '#/components/schemas/Cause'
      required:
      - error
      additionalProperties: false
    PaginationMetadata:
      type: object
      properties:
        total:
          type: integer
          description: Total number of items.
        total_pages:
          type: integer
          description: Total number of pages.
        first_page:
          type: integer
          description: First available page number.
        last_page:
          type: integer
          description: Last available page number.
        page:
          type: integer
          description: Current page number.
        previous_page:
          type: integer
          description: Previous page number.
        next_page:
          type: integer
          description: Next page number.
      additionalProperties: false
    Reason:
      type: object
      properties:
        name:
          type: string
        value:
          description: Null where the attribute is a number or a vector.
      required:
      - name
      - value
      additionalProperties: false
    Explanation:
      type: object
      properties:
        items:
          type: array
          description: The history items that raised the score most.
          items:
            type: string
            minLength: 1
            maxLength: 256
        attributes:
          type: array
          items:
            $ref: '#/components/schemas/Reason'
        level1:
          type:
          - string
          - 'null'
          description: '`accepted` or `rejected`, where level 1 judged.'
      required:
      - attributes
      - items
      - level1
      additionalProperties: false
    Listed:
      type: object
      properties:
        item_id:
          type: string
          minLength: 1
          maxLength: 256
        score:
          type: number
          description: Scores can be compared only within one `source`.
        predicted_rating:
          type:
          - number
          - 'null'
        predicted_ratings:
          type: object
          description: In a group's list, each member's predicted rating.
          additionalProperties:
            type:
            - number
            - 'null'
        source:
          type: string
          description: The method's name, `outside-taste`, `pinned` and so on.
        attributes:
          type: object
          description: Those that the request names and the item has.
          additionalProperties: {}
        explanation:
          $ref: '#/components/schemas/Explanation'
      required:
      - item_id
      - predicted_rating
      - score
      - source
      additionalProperties: false
    Recommendations:
      type: object
      properties:
        list_id:
          type: string
          description: Send it back with the events that the list leads to.
        model_version:
          type:
          - integer
          - 'null'
        items:
          type: array
          items:
            $ref: '#/components/schemas/Listed'
        user_id:
          type:
          - string
          - 'null'
          minLength: 1
          maxLength: 256
      required:
      - items
      - list_id
      - model_version
      - user_id
      additionalProperties: false
    Boost:
      type: object
      properties:
        filter:
          type: string
          maxLength: 2000
          description: The items that match have their scores multiplied.
        factor:
          type: number
          default: 2
          minimum: 0.0
          maximum: 1000.0
          description: A factor under 1 demotes.
      required:
      - filter
      additionalProperties: false
    Pin:
      type: object
      properties:
        position:
          type: integer
          minimum: 1
          maximum: 1000
        item_id:
          type: string
          minLength: 1
          maxLength: 256
        filter:
          type: string
          maxLength: 2000
          description: 'In place of `item_id`: the best item that matches gets the
            place.'
      required:
      - position
      additionalProperties: false
    HistoryEntry:
      type: object
      properties:
        item_id:
          type: string
          minLength: 1
          maxLength: 256
        rating:
          type:
          - number
          - 'null'
          description: On the scale. With neither this nor `event`, the row is a like.
        event:
          type:
          - string
          - 'null'
          description: A type of `GET /admin/scale`, in place of `rating`.
          example: view
        timestamp:
          description: 'ISO 8601, epoch seconds or epoch milliseconds. Default: now.'
        count:
          type:
          - integer
          - 'null'
          default: 1
          minimum: 1
          maximum: 1000000000
          description: Plays or quantity.
        value:
          type:
          - number
          - 'null'
          minimum: -1000000000000000.0
          maximum: 1000000000000000.0
          description: Money, for the whole row.
        basket_id:
          type:
          - string
          - 'null'
          minLength: 1
          maxLength: 256
          description: The order that the row belongs to.
        list_id:
          type:
          - string
          - 'null'
          minLength: 1
          maxLength: 256
          description: That of the list that led to it. A wrong one never fails the
            write.
      required:
      - item_id
      additionalProperties: false
    RecommendationRequest:
      type: object
      properties:
        n:
          type: integer
          minimum: 1
          maximum: 1000
          description: How many to list, 10 by default.
        offset:
          type: integer
          minimum: 0
          maximum: 999
          description: How many to skip. `n + offset` is at most 1000.
        model:
          type: integer
          minimum: 1
          maximum: 2147483647
          description: A kept version to use in place of the active one.
        placement:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$
          description: The spot that the list is for. Its stored options are the defaults.
        filter:
          type: string
          maxLength: 2000
          description: A condition on attributes, such as `genres IN ('jazz', 'blues')
            AND year >= 1990`.
        exclude:
          type: array
          minItems: 0
          maxItems: 5000
          description: Item ids to leave out. In a query, `a,b` is two ids unless
            it is itself an id.
          items:
            type: string
            minLength: 1
            maxLength: 256
        boost:
          type: string
          maxLength: 2000
          description: A condition like `filter`. The items that match have their
            scores multiplied.
        boost_factor:
          type: number
          minimum: 0.0
          maximum: 1000.0
          description: What `boost` multiplies by, 2 by default. A factor under 1
            demotes.
        boosts:
          type: array
          minItems: 0
          maxItems: 10
          description: Several boosts at once. A factor of 100 or more puts every
            match first.
          items:
            $ref: '#/components/schemas/Boost'
        pins:
          type: array
          minItems: 0
          maxItems: 20
          description: Fixed places, counted from 1, each for an `item_id` or for
            the best match of a `filter`.
          items:
            $ref: '#/components/schemas/Pin'
        limit_per:
          type: object
          description: At most so many items with one value or tag of an attribute,
            on all pages together.
          maxProperties: 5
          additionalProperties:
            type: integer
            minimum: 1
            maximum: 2147483647
        query:
          type: string
          maxLength: 200
          description: Only items whose texts have words that start with these.
        attributes:
          type: array
          minItems: 0
          maxItems: 50
          description: Each listed item carries these.
          items:
            type: string
        diversity:
          type: number
          minimum: 0.0
          maximum: 1.0
          description: 'From 0 to 1: how far relevance yields to variety, and to each
            of the user''s interests.'
        explore:
          type: number
          minimum: 0.0
          maximum: 1.0
          description: The share of places that go to long-tail and new items.
        seed:
          type: integer
          minimum: 0
          maximum: 2147483647
          description: Another seed explores other items.
        include_seen:
          type: boolean
          description: Also offer what the user has rated.
        hide_after:
          type: array
          minItems: 0
          maxItems: 102
          description: 'Only these kinds of row make an item seen: types of event,
            `like`, `rating`. A disliked item stays out.'
          items:
            type: string
        only_seen:
          type: boolean
          description: Offer only the user's own items, the most likely next first.
        explain:
          type: boolean
          description: Give each item an `explanation`.
        candidates:
          type: array
          minItems: 0
          maxItems: 5000
          description: Rank just these items; without `n`, list them all.
          items:
            type: string
            minLength: 1
            maxLength: 256
        user_id:
          type: string
          minLength: 1
          maxLength: 256
        history:
          type: array
          minItems: 0
          maxItems: 10000
          description: Rows on top of the user's stored ones. They are not stored.
          items:
            $ref: '#/components/schemas/HistoryEntry'
        basket:
          type: array
          minItems: 0
          maxItems: 500
          description: List what goes with these items in one order.
          items:
            type: string
            minLength: 1
            maxLength: 256
        interests:
          type: object
          description: Values of attributes that the user says they like, such as
            some genres.
          additionalProperties:
            type: array
            minItems: 0
            maxItems: 50
            items: {}
      additionalProperties: false
    GroupRequest:
      type: object
      properties:
        n:
          type: integer
          minimum: 1
          maximum: 1000
          description: How many to list, 10 by default.
        offset:
          type: integer
          minimum: 0
          maximum: 999
          description: How many to skip. `n + offset` is at most 1000.
        model:
          type: integer
          minimum: 1
          maximum: 2147483647
          description: A kept version to use in place of the active one.
        placement:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$
          description: The spot that the list is for. Its stored options are the defaults.
        filter:
          type: string
          maxLength: 2000
          description: A condition on attributes, such as `genres IN ('jazz', 'blues')
            AND year >= 1990`.
        exclude:
          type: array
          minItems: 0
          maxItems: 5000
          description: Item ids to leave out. In a query, `a,b` is two ids unless
            it is itself an id.
          items:
            type: string
            minLength: 1
            maxLength: 256
        boost:
          type: string
          maxLength: 2000
          description: A condition like `filter`. The items that match have their
            scores multiplied.
        boost_factor:
          type: number
          minimum: 0.0
          maximum: 1000.0
          description: What `boost` multiplies by, 2 by default. A factor under 1
            demotes.
        boosts:
          type: array
          minItems: 0
          maxItems: 10
          description: Several boosts at once. A factor of 100 or more puts every
            match first.
          items:
            $ref: '#/components/schemas/Boost'
        pins:
          type: array
          minItems: 0
          maxItems: 20
          description: Fixed places, counted from 1, each for an `item_id` or for
            the best match of a `filter`.
          items:
            $ref: '#/components/schemas/Pin'
        limit_per:
          type: object
          description: At most so many items with one value or tag of an attribute,
            on all pages together.
          maxProperties: 5
          additionalProperties:
            type: integer
            minimum: 1
            maximum: 2147483647
        query:
          type: string
          maxLength: 200
          description: Only items whose texts have words that start with these.
        attributes:
          type: array
          minItems: 0
          maxItems: 50
          description: Each listed item carries these.
          items:
            type: string
        diversity:
          type: number
          minimum: 0.0
          maximum: 1.0
          description: 'From 0 to 1: how far relevance yields to variety, and to each
            of the user''s interests.'
        explore:
          type: number
          minimum: 0.0
          maximum: 1.0
          description: The share of places that go to long-tail and new items.
        seed:
          type: integer
          minimum: 0
          maximum: 2147483647
          description: Another seed explores other items.
        include_seen:
          type: boolean
          description: Also offer what the user has rated.
        hide_after:
          type: array
          minItems: 0
          maxItems: 102
          description: 'Only these kinds of row make an item seen: types of event,
            `like`, `rating`. A disliked item stays out.'
          items:
            type: string
        only_seen:
          type: boolean
          description: Offer only the user's own items, the most likely next first.
        explain:
          type: boolean
          description: Give each item an `explanation`.
        candidates:
          type: array
          minItems: 0
          maxItems: 5000
          description: Rank just these items; without `n`, list them all.
          items:
            type: string
            minLength: 1
            maxLength: 256
        user_ids:
          type: array
          minItems: 1
          maxItems: 50
          items:
            type: string
            minLength: 1
            maxLength: 256
        strategy:
          type: string
          default: average
          enum:
          - average
          - least-misery
          - nash
      required:
      - user_ids
      additionalProperties: false
    GroupRecommendations:
      type: object
      properties:
        list_id:
          type: string
          description: Send it back with the events that the list leads to.
        model_version:
          type:
          - integer
          - 'null'
        items:
          type: array
          items:
            $ref: '#/components/schemas/Listed'
        user_ids:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 256
        strategy:
          type: string
      required:
      - items
      - list_id
      - model_version
      - strategy
      - user_ids
      additionalProperties: false
    Pair:
      type: object
      properties:
        user_id:
          type: string
          minLength: 1
          maxLength: 256
        item_id:
          type: string
          minLength: 1
          maxLength: 256
      required:
      - item_id
      - user_id
      additionalProperties: false
    Pairs:
      type: object
      properties:
        pairs:
          type: array
          minItems: 0
          maxItems: 10000
          items:
            $ref: '#/components/schemas/Pair'
      required:
      - pairs
      additionalProperties: false
    Prediction:
      type: object
      properties:
        user_id:
          type: string
          minLength: 1
          maxLength: 256
        item_id:
          type: string
          minLength: 1
          maxLength: 256
        predicted_rating:
          type:
          - number
          - 'null'
      required:
      - item_id
      - predicted_rating
      - user_id
      additionalProperties: false
    Predictions:
      type: object
      properties:
        model_version:
          type:
          - integer
          - 'null'
        predictions:
          type: array
          items:
            $ref: '#/components/schemas/Prediction'
      required:
      - model_version
      - predictions
      additionalProperties: false
    ItemList:
      type: object
      properties:
        list_id:
          type: string
          description: Send it back with the events that the list leads to.
        model_version:
          type:
          - integer
          - 'null'
        items:
          type: array
          items:
            $ref: '#/components/schemas/Listed'
      required:
      - items
      - list_id
      - model_version
      additionalProperties: false
    SimilarItems:
      type: object
      properties:
        list_id:
          type: string
          description: Send it back with the events that the list leads to.
        model_version:
          type:
          - integer
          - 'null'
        items:
          type: array
          items:
            $ref: '#/components/schemas/Listed'
        item_id:
          type: string
          minLength: 1
          maxLength: 256
        subset:
          type:
          - array
          - 'null'
          description: The attributes that the personal metric uses.
          items:
            type: string
      required:
      - item_id
      - items
      - list_id
      - model_version
      - subset
      additionalProperties: false
    Together:
      type: object
      properties:
        list_id:
          type: string
          description: Send it back with the events that the list leads to.
        model_version:
          type:
          - integer
          - 'null'
        items:
          type: array
          items:
            $ref: '#/components/schemas/Listed'
        item_id:
          type: string
          minLength: 1
          maxLength: 256
        user_id:
          type:
          - string
          - 'null'
          minLength: 1
          maxLength: 256
      required:
      - item_id
      - items
      - list_id
      - model_version
      - user_id
      additionalProperties: false
    SimilarUser:
      type: object
      properties:
        user_id:
          type: string
          minLength: 1
          maxLength: 256
        score:
          type: number
      required:
      - score
      - user_id
      additionalProperties: false
    SimilarUsers:
      type: object
      properties:
        user_id:
          type: string
          minLength: 1
          maxLength: 256
        model_version:
          type:
          - integer
          - 'null'
        items:
          type: array
          items:
            $ref: '#/components/schemas/SimilarUser'
      required:
      - items
      - model_version
      - user_id
      additionalProperties: false
    SimilarityReport:
      type: object
      properties:
        item_id:
          type: string
          minLength: 1
          maxLength: 256
        other_item_id:
          type: string
          minLength: 1
          maxLength: 256
        similarity:
          type: number
          minimum: 0.0
          maximum: 1.0
      required:
      - item_id
      - other_item_id
      - similarity
      additionalProperties: false
    ReportsReceipt:
      type: object
      properties:
        received:
          type: integer
      required:
      - received
      additionalProperties: false
    Cluster:
      type: object
      properties:
        subset:
          type: array
          items:
            type: string
        user_ids:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 256
      required:
      - subset
      - user_ids
      additionalProperties: false
    ClusterPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Cluster'
        total:
          type: integer
      required:
      - items
      - total
      additionalProperties: false
    Rating:
      type: object
      properties:
        item_id:
          type: string
          minLength: 1
          maxLength: 256
        rating:
          type:
          - number
          - 'null'
          description: On the scale. With neither this nor `event`, the row is a like.
        event:
          type:
          - string
          - 'null'
          description: A type of `GET /admin/scale`, in place of `rating`.
          example: view
        timestamp:
          description: 'ISO 8601, epoch seconds or epoch milliseconds. Default: now.'
        count:
          type:
          - integer
          - 'null'
          default: 1
          minimum: 1
          maximum: 1000000000
          description: Plays or quantity.
        value:
          type:
          - number
          - 'null'
          minimum: -1000000000000000.0
          maximum: 1000000000000000.0
          description: Money, for the whole row.
        basket_id:
          type:
          - string
          - 'null'
          minLength: 1
          maxLength: 256
          description: The order that the row belongs to.
        list_id:
          type:
          - string
          - 'null'
          minLength: 1
          maxLength: 256
          description: That of the list that led to it. A wrong one never fails the
            write.
        user_id:
          type: string
          minLength: 1
          maxLength: 256
      required:
      - item_id
      - user_id
      additionalProperties: false
    RatingsReceipt:
      type: object
      properties:
        received:
          type: integer
        skipped:
          type: integer
          description: Rows dated before the deletion of their user or pair.
      required:
      - received
      - skipped
      additionalProperties: false
    StoredRating:
      type: object
      properties:
        item_id:
          type: string
          minLength: 1
          maxLength: 256
        explicit:
          type: boolean
          description: False where the pair has only events.
        rating:
          type:
          - number
          - 'null'
        timestamp: {}
        events:
          type: array
          items:
            type: string
        event_timestamp: {}
      required:
      - event_timestamp
      - events
      - explicit
      - item_id
      - rating
      - timestamp
      additionalProperties: false
    History:
      type: object
      properties:
        user_id:
          type: string
          minLength: 1
          maxLength: 256
        items:
          type: array
          items:
            $ref: '#/components/schemas/StoredRating'
        total:
          type: integer
      required:
      - items
      - total
      - user_id
      additionalProperties: false
    StoredEvent:
      type: object
      properties:
        item_id:
          type: string
          minLength: 1
          maxLength: 256
        event:
          type:
          - string
          - 'null'
          description: Null for a like.
        timestamp: {}
        count:
          type: integer
        value:
          type:
          - number
          - 'null'
        basket_id:
          type:
          - string
          - 'null'
          minLength: 1
          maxLength: 256
        list_id:
          type:
          - string
          - 'null'
          minLength: 1
          maxLength: 256
      required:
      - basket_id
      - count
      - event
      - item_id
      - list_id
      - timestamp
      - value
      additionalProperties: false
    EventLog:
      type: object
      properties:
        user_id:
          type: string
          minLength: 1
          maxLength: 256
        items:
          type: array
          items:
            $ref: '#/components/schemas/StoredEvent'
        total:
          type: integer
      required:
      - items
      - total
      - user_id
      additionalProperties: false
    Merge:
      type: object
      properties:
        from:
          type: string
          minLength: 1
          maxLength: 256
          description: The user whose rows move, such as a visitor who signed in.
      required:
      - from
      additionalProperties: false
    MergeReceipt:
      type: object
      properties:
        merged:
          type: boolean
          description: False if `from` is unknown, or was merged before.
        moved:
          type: integer
        skipped:
          type: integer
          description: Rows that a deletion or a withdrawal of this user covers.
      required:
      - merged
      - moved
      - skipped
      additionalProperties: false
    Item:
      type: object
      properties:
        attributes:
          type: object
          description: Numbers, categories, text, tag lists and numeric vectors, by
            name.
          additionalProperties: {}
        hidden:
          type: boolean
          description: A hidden item is never listed.
        item_id:
          type: string
          minLength: 1
          maxLength: 256
      required:
      - item_id
      additionalProperties: false
    UpsertReceipt:
      type: object
      properties:
        received:
          type: integer
        changed:
          type: integer
      required:
      - changed
      - received
      additionalProperties: false
    ItemPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Item'
        total:
          type: integer
      required:
      - items
      - total
      additionalProperties: false
    ItemBody:
      type: object
      properties:
        attributes:
          type: object
          description: Numbers, categories, text, tag lists and numeric vectors, by
            name.
          additionalProperties: {}
        hidden:
          type: boolean
          description: A hidden item is never listed.
      additionalProperties: false
    User:
      type: object
      properties:
        attributes:
          type: object
          description: Numbers, categories, text, tag lists and numeric vectors, by
            name.
          additionalProperties: {}
        user_id:
          type: string
          minLength: 1
          maxLength: 256
      required:
      - user_id
      additionalProperties: false
    UserPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/User'
        total:
          type: integer
      required:
      - items
      - total
      additionalProperties: false
    UserBody:
      type: object
      properties:
        attributes:
          type: object
          description: Numbers, categories, text, tag lists and numeric vectors, by
            name.
          additionalProperties: {}
      additionalProperties: false
    Parameter:
      type: object
      properties:
        name:
          type: string
        type:
          type: string
        default:
          description: Null where training chooses the value.
        low:
          type: number
        high:
          type: number
        choices:
          type: array
          items:
            type: string
        allowed:
          type: string
          description: The range or the choices, in words.
        help:
          type: string
      required:
      - default
      - name
      - type
      additionalProperties: false
    Method:
      type: object
      properties:
        name:
          type: string
        summary:
          type: string
        params:
          type: array
          items:
            $ref: '#/components/schemas/Parameter'
      required:
      - name
      - params
      - summary
      additionalProperties: false
    MethodPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Method'
        total:
          type: integer
      required:
      - items
      - total
      additionalProperties: false
    Retrain:
      type: object
      properties:
        method:
          type:
          - string
          - 'null'
          description: 'Default: the active version''s, with its parameters.'
        params:
          type:
          - object
          - 'null'
          additionalProperties: {}
        seed:
          type: integer
          minimum: 0
          maximum: 2147483647
      additionalProperties: false
    Queued:
      type: object
      properties:
        job_id:
          type: integer
      required:
      - job_id
      additionalProperties: false
    Job:
      type: object
      properties:
        job_id:
          type: integer
        kind:
          type: string
        status:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        progress:
          type: number
          description: From 0 to 1.
        stage:
          type:
          - string
          - 'null'
        request:
          type: object
          additionalProperties: {}
        result:
          type:
          - object
          - 'null'
          additionalProperties: {}
        error:
          type:
          - string
          - 'null'
        attempts:
          type: integer
        created_at: {}
        started_at: {}
        finished_at: {}
      required:
      - job_id
      - kind
      - progress
      - status
      additionalProperties: false
    JobPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Job'
        total:
          type: integer
      required:
      - items
      - total
      additionalProperties: false
    Version:
      type: object
      properties:
        version:
          type: integer
        active:
          type: boolean
        held:
          type: boolean
          description: Rolled back to by hand, so automatic retrains leave it active.
        note:
          type:
          - string
          - 'null'
          description: Why training did not activate it.
        method:
          type: string
        params:
          type: object
          additionalProperties: {}
        seed:
          type: integer
        created_at: {}
        size:
          type: integer
          description: Bytes in the artifact.
        checksum:
          type: string
        data:
          type: object
          description: How many ratings, users and items it was trained on.
          additionalProperties: {}
        report:
          type: object
          additionalProperties: {}
      required:
      - active
      - method
      - version
      additionalProperties: false
    VersionPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Version'
        total:
          type: integer
      required:
      - items
      - total
      additionalProperties: false
    Activation:
      type: object
      properties:
        version:
          type: integer
        active:
          type: boolean
        held:
          type: boolean
          description: Rolled back to by hand, so automatic retrains leave it active.
        note:
          type:
          - string
          - 'null'
          description: Why training did not activate it.
        method:
          type: string
        params:
          type: object
          additionalProperties: {}
        seed:
          type: integer
        created_at: {}
        size:
          type: integer
          description: Bytes in the artifact.
        checksum:
          type: string
        data:
          type: object
          description: How many ratings, users and items it was trained on.
          additionalProperties: {}
        report:
          type: object
          additionalProperties: {}
        job_id:
          type: integer
          description: 'With status 202: the job that trains this version again.'
        ended_test:
          type:
          - integer
          - 'null'
          description: The A/B test that this has ended.
      required:
      - active
      - method
      - version
      additionalProperties: false
    Release:
      type: object
      properties:
        released:
          type: boolean
          description: False if the active version was not held.
      required:
      - released
      additionalProperties: false
    Scale:
      type: object
      properties:
        low:
          type: number
        high:
          type: number
        like:
          type: number
          description: The lowest rating that is a like.
        events:
          type: object
          description: Each event's strength, where a like is 1.
          additionalProperties:
            type: number
      additionalProperties: false
    Placement:
      type: object
      properties:
        n:
          type: integer
          minimum: 1
          maximum: 1000
          description: How many to list, 10 by default.
        offset:
          type: integer
          minimum: 0
          maximum: 999
          description: How many to skip. `n + offset` is at most 1000.
        filter:
          type: string
          maxLength: 2000
          description: A condition on attributes, such as `genres IN ('jazz', 'blues')
            AND year >= 1990`.
        exclude:
          type: array
          minItems: 0
          maxItems: 5000
          description: Item ids to leave out. In a query, `a,b` is two ids unless
            it is itself an id.
          items:
            type: string
            minLength: 1
            maxLength: 256
        boost:
          type: string
          maxLength: 2000
          description: A condition like `filter`. The items that match have their
            scores multiplied.
        boost_factor:
          type: number
          minimum: 0.0
          maximum: 1000.0
          description: What `boost` multiplies by, 2 by default. A factor under 1
            demotes.
        boosts:
          type: array
          minItems: 0
          maxItems: 10
          description: Several boosts at once. A factor of 100 or more puts every
            match first.
          items:
            $ref: '#/components/schemas/Boost'
        pins:
          type: array
          minItems: 0
          maxItems: 20
          description: Fixed places, counted from 1, each for an `item_id` or for
            the best match of a `filter`.
          items:
            $ref: '#/components/schemas/Pin'
        limit_per:
          type: object
          description: At most so many items with one value or tag of an attribute,
            on all pages together.
          maxProperties: 5
          additionalProperties:
            type: integer
            minimum: 1
            maximum: 2147483647
        query:
          type: string
          maxLength: 200
          description: Only items whose texts have words that start with these.
        attributes:
          type: array
          minItems: 0
          maxItems: 50
          description: Each listed item carries these.
          items:
            type: string
        diversity:
          type: number
          minimum: 0.0
          maximum: 1.0
          description: 'From 0 to 1: how far relevance yields to variety, and to each
            of the user''s interests.'
        explore:
          type: number
          minimum: 0.0
          maximum: 1.0
          description: The share of places that go to long-tail and new items.
        seed:
          type: integer
          minimum: 0
          maximum: 2147483647
          description: Another seed explores other items.
        include_seen:
          type: boolean
          description: Also offer what the user has rated.
        hide_after:
          type: array
          minItems: 0
          maxItems: 102
          description: 'Only these kinds of row make an item seen: types of event,
            `like`, `rating`. A disliked item stays out.'
          items:
            type: string
        only_seen:
          type: boolean
          description: Offer only the user's own items, the most likely next first.
        explain:
          type: boolean
          description: Give each item an `explanation`.
        candidates:
          type: array
          minItems: 0
          maxItems: 5000
          description: Rank just these items; without `n`, list them all.
          items:
            type: string
            minLength: 1
            maxLength: 256
        name:
          type: string
          description: In a request it may be left out, and must otherwise be that
            of the path.
      additionalProperties: false
    PlacementPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Placement'
        total:
          type: integer
        labels:
          type: array
          description: The names in use that have no stored options.
          items:
            type: string
      required:
      - items
      - labels
      - total
      additionalProperties: false
    PlacementResults:
      type: object
      properties:
        lists:
          type: integer
        events:
          type: object
          description: The sum of each type's counts.
          additionalProperties:
            type: integer
        value:
          type: number
          description: The sum of the events' values.
        rates:
          type: object
          description: For each type, the share of lists that led to one.
          additionalProperties:
            type:
            - number
            - 'null'
        intervals:
          type: object
          description: The 95% confidence interval of each rate.
          additionalProperties:
            type:
            - array
            - 'null'
            items:
              type: number
        value_per_list:
          type:
          - number
          - 'null'
        value_interval:
          type:
          - array
          - 'null'
          description: The 95% confidence interval of `value_per_list`.
          items:
            type: number
        name:
          type: string
        days:
          type: integer
      required:
      - days
      - events
      - lists
      - name
      - value
      additionalProperties: false
    Grid:
      type: object
      properties:
        method:
          type: string
        params:
          type: object
          description: Give a parameter a list of values to try each of them.
          additionalProperties: {}
      required:
      - method
      additionalProperties: false
    ExperimentRequest:
      type: object
      properties:
        name:
          type: string
          maxLength: 100
        methods:
          type: array
          minItems: 0
          maxItems: 100
          description: Each is a method's name, or an object with its parameters.
          items:
            $ref: '#/components/schemas/Grid'
        study:
          type: string
          enum:
          - cascade
          - drift
          description: Start from a ready-made experiment.
        split:
          type: string
          enum:
          - holdout
          - kfold
          - leave-one-out
          - last
          - time
          - prequential
          - next-item
          - next-basket
          - session
          - newcomers
          description: 'Default: kfold if there are folds, else what suits the data.'
        folds:
          type: integer
          minimum: 1
          maximum: 100
          description: 'How many batches. Default: 5 for kfold, 10 for prequential,
            else 1.'
        test_share:
          type: number
          default: 0.2
          minimum: 0.01
          maximum: 0.9
          description: The share of ratings, sessions or users that a batch holds
            out.
        repeats:
          type: boolean
          default: false
          description: Let lists offer a user's own items again, and count a held-out
            repeat as a hit.
        metric:
          type: string
          default: ndcg
          enum:
          - ndcg
          - precision
          - recall
          - map
          - mrr
          - hit_rate
          - ranked_score
          - coverage
          - novelty
          - diversity
          - serendipity
          - rmse
          - mae
          - user_mae
          - like_precision
          - like_recall
          - like_f1
          - like_accuracy
          - level1_precision
          - level1_recall
          - level1_f1
          - mae_lower
          - mae_upper
          description: The metric that picks the winner.
        k:
          type: integer
          default: 10
          minimum: 1
          maximum: 100
          description: The length of the lists.
        max_users:
          type: integer
          default: 5000
          minimum: 1
          maximum: 100000
          description: Score a random sample of at most this many users.
        seed:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
          description: The same data and seed give the same results.
      additionalProperties: false
    Started:
      type: object
      properties:
        job_id:
          type: integer
        experiment_id:
          type: integer
      required:
      - experiment_id
      - job_id
      additionalProperties: false
    Batch:
      type: object
      properties:
        batch:
          type: integer
        train:
          type: integer
          description: The number of ratings trained on.
        test:
          type: integer
          description: The number of ratings held out.
        until:
          description: The time of the newest held-out rating.
      required:
      - batch
      additionalProperties: false
    Gap:
      type: object
      properties:
        difference:
          type: number
        interval:
          type:
          - array
          - 'null'
          items:
            type: number
      additionalProperties: false
    BatchResult:
      type: object
      properties:
        metrics:
          type: object
          description: A metric is null where it does not apply.
          additionalProperties:
            type:
            - number
            - 'null'
        intervals:
          type: object
          description: The 95% confidence interval of each metric, over users.
          additionalProperties:
            type: array
            items:
              type: number
        batch:
          type: integer
        error:
          type:
          - string
          - 'null'
        fit_seconds:
          type: number
        kept_rows:
          type: integer
          description: Test ratings and listed items that are still stored.
      required:
      - batch
      additionalProperties: false
    Result:
      type: object
      properties:
        metrics:
          type: object
          description: A metric is null where it does not apply.
          additionalProperties:
            type:
            - number
            - 'null'
        intervals:
          type: object
          description: The 95% confidence interval of each metric, over users.
          additionalProperties:
            type: array
            items:
              type: number
        variant:
          type: integer
        method:
          type: string
        params:
          type: object
          additionalProperties: {}
        error:
          type:
          - string
          - 'null'
        fit_seconds:
          type: number
        versus_best:
          type: object
          description: For each metric, the difference from the best variant, paired
            by user.
          additionalProperties:
            $ref: '#/components/schemas/Gap'
        wins:
          type: object
          description: For each metric, the number of users for whom this variant
            is best.
          additionalProperties:
            type: integer
        batches:
          type: array
          items:
            $ref: '#/components/schemas/BatchResult'
      required:
      - method
      - params
      - variant
      additionalProperties: false
    Experiment:
      type: object
      properties:
        experiment_id:
          type: integer
        name:
          type: string
        study:
          type:
          - string
          - 'null'
        job_id:
          type: integer
        schedule_id:
          type:
          - integer
          - 'null'
        status:
          type: string
          description: The job's status. Once the job has expired, `succeeded` or
            `unfinished`.
        progress:
          type: number
        error:
          type:
          - string
          - 'null'
        created_at: {}
        finished_at: {}
        split:
          type:
          - string
          - 'null'
        folds:
          type:
          - integer
          - 'null'
        test_share:
          type: number
        repeats:
          type: boolean
        metric:
          type: string
        k:
          type: integer
        max_users:
          type: integer
        seed:
          type: integer
        data:
          type:
          - object
          - 'null'
          additionalProperties: {}
        batches:
          type: array
          items:
            $ref: '#/components/schemas/Batch'
        winner:
          type:
          - integer
          - 'null'
          description: The variant with the best `metric` so far. Null once cancelled
            or failed.
        results:
          type: array
          items:
            $ref: '#/components/schemas/Result'
      required:
      - experiment_id
      - results
      - status
      additionalProperties: false
    ExperimentPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Experiment'
        total:
          type: integer
      required:
      - items
      - total
      additionalProperties: false
    TestRating:
      type: object
      properties:
        item_id:
          type: string
          minLength: 1
          maxLength: 256
        rating:
          type:
          - number
          - 'null'
        predicted_rating:
          type:
          - number
          - 'null'
        liked:
          type: boolean
        accepted:
          type:
          - boolean
          - 'null'
          description: Whether level 1, the user's one-class SVM, accepted the item.
      required:
      - item_id
      additionalProperties: false
    UserResult:
      type: object
      properties:
        user_id:
          type: string
          minLength: 1
          maxLength: 256
        ratings:
          type: array
          items:
            $ref: '#/components/schemas/TestRating'
        recommended:
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 256
        metrics:
          type: object
          additionalProperties:
            type: number
      required:
      - user_id
      additionalProperties: false
    UserResultPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/UserResult'
        total:
          type: integer
      required:
      - items
      - total
      additionalProperties: false
    Promotion:
      type: object
      properties:
        variant:
          type: integer
          minimum: 1
          maximum: 2147483647
          description: 'Default: the best of those that have finished.'
      additionalProperties: false
    ScheduleRequest:
      type: object
      properties:
        start_at:
          description: 'The first run. Default: now.'
        every_hours:
          type: number
          minimum: 0.01
          maximum: 8784.0
          description: Without it, there is one run.
        name:
          type: string
          maxLength: 100
        methods:
          type: array
          minItems: 0
          maxItems: 100
          description: Each is a method's name, or an object with its parameters.
          items:
            $ref: '#/components/schemas/Grid'
        study:
          type: string
          enum:
          - cascade
          - drift
          description: Start from a ready-made experiment.
        split:
          type: string
          enum:
          - holdout
          - kfold
          - leave-one-out
          - last
          - time
          - prequential
          - next-item
          - next-basket
          - session
          - newcomers
          description: 'Default: kfold if there are folds, else what suits the data.'
        folds:
          type: integer
          minimum: 1
          maximum: 100
          description: 'How many batches. Default: 5 for kfold, 10 for prequential,
            else 1.'
        test_share:
          type: number
          default: 0.2
          minimum: 0.01
          maximum: 0.9
          description: The share of ratings, sessions or users that a batch holds
            out.
        repeats:
          type: boolean
          default: false
          description: Let lists offer a user's own items again, and count a held-out
            repeat as a hit.
        metric:
          type: string
          default: ndcg
          enum:
          - ndcg
          - precision
          - recall
          - map
          - mrr
          - hit_rate
          - ranked_score
          - coverage
          - novelty
          - diversity
          - serendipity
          - rmse
          - mae
          - user_mae
          - like_precision
          - like_recall
          - like_f1
          - like_accuracy
          - level1_precision
          - level1_recall
          - level1_f1
          - mae_lower
          - mae_upper
          description: The metric that picks the winner.
        k:
          type: integer
          default: 10
          minimum: 1
          maximum: 100
          description: The length of the lists.
        max_users:
          type: integer
          default: 5000
          minimum: 1
          maximum: 100000
          description: Score a random sample of at most this many users.
        seed:
          type: integer
          default: 0
          minimum: 0
          maximum: 2147483647
          description: The same data and seed give the same results.
      additionalProperties: false
    Schedule:
      type: object
      properties:
        schedule_id:
          type: integer
        name:
          type: string
        design:
          type: object
          additionalProperties: {}
        next_at: {}
        every_hours:
          type:
          - number
          - 'null'
      required:
      - schedule_id
      additionalProperties: false
    SchedulePage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Schedule'
        total:
          type: integer
      required:
      - items
      - total
      additionalProperties: false
    Day:
      type: object
      properties:
        metrics:
          type: object
          description: A metric is null where it does not apply.
          additionalProperties:
            type:
            - number
            - 'null'
        intervals:
          type: object
          description: The 95% confidence interval of each metric, over users.
          additionalProperties:
            type: array
            items:
              type: number
        model_version:
          type:
          - integer
          - 'null'
        sample:
          type:
          - object
          - 'null'
          description: The lists, users and later ratings that the metrics rest on.
          additionalProperties: {}
        day:
          type: string
          description: In UTC.
          format: date
        lists:
          type: integer
        settled:
          type: boolean
          description: Whether the figures are final.
      required:
      - day
      - lists
      - model_version
      additionalProperties: false
    DayPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Day'
        total:
          type: integer
      required:
      - items
      - total
      additionalProperties: false
    PlacementOptions:
      type: object
      properties:
        n:
          type: integer
          minimum: 1
          maximum: 1000
          description: How many to list, 10 by default.
        offset:
          type: integer
          minimum: 0
          maximum: 999
          description: How many to skip. `n + offset` is at most 1000.
        filter:
          type: string
          maxLength: 2000
          description: A condition on attributes, such as `genres IN ('jazz', 'blues')
            AND year >= 1990`.
        exclude:
          type: array
          minItems: 0
          maxItems: 5000
          description: Item ids to leave out. In a query, `a,b` is two ids unless
            it is itself an id.
          items:
            type: string
            minLength: 1
            maxLength: 256
        boost:
          type: string
          maxLength: 2000
          description: A condition like `filter`. The items that match have their
            scores multiplied.
        boost_factor:
          type: number
          minimum: 0.0
          maximum: 1000.0
          description: What `boost` multiplies by, 2 by default. A factor under 1
            demotes.
        boosts:
          type: array
          minItems: 0
          maxItems: 10
          description: Several boosts at once. A factor of 100 or more puts every
            match first.
          items:
            $ref: '#/components/schemas/Boost'
        pins:
          type: array
          minItems: 0
          maxItems: 20
          description: Fixed places, counted from 1, each for an `item_id` or for
            the best match of a `filter`.
          items:
            $ref: '#/components/schemas/Pin'
        limit_per:
          type: object
          description: At most so many items with one value or tag of an attribute,
            on all pages together.
          maxProperties: 5
          additionalProperties:
            type: integer
            minimum: 1
            maximum: 2147483647
        query:
          type: string
          maxLength: 200
          description: Only items whose texts have words that start with these.
        attributes:
          type: array
          minItems: 0
          maxItems: 50
          description: Each listed item carries these.
          items:
            type: string
        diversity:
          type: number
          minimum: 0.0
          maximum: 1.0
          description: 'From 0 to 1: how far relevance yields to variety, and to each
            of the user''s interests.'
        explore:
          type: number
          minimum: 0.0
          maximum: 1.0
          description: The share of places that go to long-tail and new items.
        seed:
          type: integer
          minimum: 0
          maximum: 2147483647
          description: Another seed explores other items.
        include_seen:
          type: boolean
          description: Also offer what the user has rated.
        hide_after:
          type: array
          minItems: 0
          maxItems: 102
          description: 'Only these kinds of row make an item seen: types of event,
            `like`, `rating`. A disliked item stays out.'
          items:
            type: string
        only_seen:
          type: boolean
          description: Offer only the user's own items, the most likely next first.
        explain:
          type: boolean
          description: Give each item an `explanation`.
        candidates:
          type: array
          minItems: 0
          maxItems: 5000
          description: Rank just these items; without `n`, list them all.
          items:
            type: string
            minLength: 1
            maxLength: 256
      additionalProperties: false
    AbTestRequest:
      type: object
      properties:
        challenger:
          type: integer
          minimum: 1
          maximum: 2147483647
          description: A kept version. The control is the active one.
        placement:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$
          description: 'In place of `challenger`: the placement whose options are
            the control.'
        options:
          description: What the challenger gets in place of the placement's options.
          $ref: '#/components/schemas/PlacementOptions'
        metric:
          type: string
          enum:
          - hit_rate
          - clicks
          - purchases
          - value
          description: What the test is judged by. The default is `hit_rate` for versions,
            and `clicks` for options.
        share:
          type: number
          default: 0.5
          minimum: 0.01
          maximum: 0.99
          description: The share of users who get the challenger.
        days:
          type: number
          default: 7
          minimum: 0.001
          description: How long the test runs. It must be under `CASCADE_MONITOR_DAYS`.
      additionalProperties: false
    Earnings:
      type: object
      properties:
        lists:
          type: integer
        events:
          type: object
          description: The sum of each type's counts.
          additionalProperties:
            type: integer
        value:
          type: number
          description: The sum of the events' values.
        rates:
          type: object
          description: For each type, the share of lists that led to one.
          additionalProperties:
            type:
            - number
            - 'null'
        intervals:
          type: object
          description: The 95% confidence interval of each rate.
          additionalProperties:
            type:
            - array
            - 'null'
            items:
              type: number
        value_per_list:
          type:
          - number
          - 'null'
        value_interval:
          type:
          - array
          - 'null'
          description: The 95% confidence interval of `value_per_list`.
          items:
            type: number
      required:
      - events
      - lists
      - value
      additionalProperties: false
    Arm:
      type: object
      properties:
        metrics:
          type: object
          description: A metric is null where it does not apply.
          additionalProperties:
            type:
            - number
            - 'null'
        intervals:
          type: object
          description: The 95% confidence interval of each metric, over users.
          additionalProperties:
            type: array
            items:
              type: number
        model_version:
          type:
          - integer
          - 'null'
        sample:
          type:
          - object
          - 'null'
          description: The lists, users and later ratings that the metrics rest on.
          additionalProperties: {}
        options:
          description: Null in a test of versions.
          anyOf:
          - $ref: '#/components/schemas/PlacementOptions'
          - type: 'null'
        results:
          $ref: '#/components/schemas/Earnings'
      required:
      - model_version
      additionalProperties: false
    Verdict:
      type: object
      properties:
        difference:
          type: number
        interval:
          type:
          - array
          - 'null'
          items:
            type: number
        better:
          type:
          - string
          - 'null'
          description: '`control` or `challenger`; null while it may be noise.'
        measured:
          type: object
          description: For each arm, the users or buckets of users that this rests
            on.
          additionalProperties:
            type: integer
      additionalProperties: false
    AbTest:
      type: object
      properties:
        test_id:
          type: integer
        running:
          type: boolean
        settled:
          type: boolean
          description: Whether the figures are final.
        placement:
          type:
          - string
          - 'null'
          description: Null in a test of versions.
        metric:
          type: string
        better:
          type:
          - string
          - 'null'
          description: The arm that is better in `metric`; null while it may be noise.
        share:
          type: number
        started_at: {}
        ends_at: {}
        control:
          $ref: '#/components/schemas/Arm'
        challenger:
          $ref: '#/components/schemas/Arm'
        differences:
          type: object
          description: For each metric, the challenger's value minus the control's.
          additionalProperties:
            $ref: '#/components/schemas/Verdict'
      required:
      - running
      - test_id
      additionalProperties: false
    AbTestPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/AbTest'
        total:
          type: integer
      required:
      - items
      - total
      additionalProperties: false
    Health:
      type: object
      properties:
        status:
          type: string
      required:
      - status
      additionalProperties: false
  responses:
    UNPROCESSABLE_ENTITY:
      description: Unprocessable Entity
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    DEFAULT_ERROR:
      description: Default error response
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
  securitySchemes:
    key:
      type: http
      scheme: bearer
