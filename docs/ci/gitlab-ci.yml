# Add to .gitlab-ci.yml. The runner needs ctuner, ninja and curl.
tune:
  # Always the same kind of machine: timings are kept for each kind.
  tags: [tuning]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    # Not the runner's own store, which merge requests must not write to.
    CTUNER_CACHE: build/store
  script:
    # The default branch's artifacts, since its `cache` is closed to others.
    - |
      mkdir -p tuning
      last="$CI_API_V4_URL/projects/$CI_PROJECT_ID/jobs/artifacts/$CI_DEFAULT_BRANCH/raw"
      token="job_token=$CI_JOB_TOKEN"
      if [ -n "${TUNING_TOKEN:-}" ]; then token="private_token=$TUNING_TOKEN"; fi
      for file in tuning/cache.tar.zst tuning/results.json; do
        code=$(curl --silent --show-error --location --write-out '%{http_code}' \
          --output "$file" "$last/$file?job=$CI_JOB_NAME&$token")
        case $code in
        200) ;;
        404) rm -f "$file" ;;
        *) echo "cannot fetch $file: HTTP $code" && exit 1 ;;
        esac
      done
    - ctuner cache import tuning/cache.tar.zst || echo "starting afresh"
    - ctuner-gen ctuner.json -B build/tune
    - ctuner explain -B build/tune
    - ninja -C build/tune -j64
    - ctuner report -B build/tune -o tuning/report.html
    - |
      if [ ! -f tuning/results.json ]; then
        echo "no earlier results to compare with"
      elif [ "$CI_PIPELINE_SOURCE" = merge_request_event ]; then
        ctuner compare tuning build/tune --by-baseline
      fi
    - cp build/tune/results.json tuning/
    - ctuner cache export tuning/cache.tar.zst -B build/tune
  artifacts:
    when: always
    paths: [tuning/]
