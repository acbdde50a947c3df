/* Keeping a stream's progress: in a consumer, and in a state file. */
#include "native.h"
#include "state_file.h"

static PyObject *finish(cpaimon_status status, const cpaimon_error *error) {
  return status == CPAIMON_OK ? unless_interrupted(Py_NewRef(Py_None)) : raise_failure(error);
}

FUNCTION(acknowledge) {
  cpaimon_stream *stream;
  const char *position;
  cpaimon_monitor *monitor;
  if (!PyArg_ParseTuple(arguments, "O&sO&", as_stream, &stream, &position, as_monitor, &monitor)) {
    return NULL;
  }
  cpaimon_error error;
  cpaimon_status status;
  WITHOUT_GIL(status = cpaimon_stream_acknowledge(stream, position, monitor, &error));
  return finish(status, &error);
}

/* A snapshot id of 0 deletes the consumer. */
FUNCTION(change_consumer) {
  cpaimon_table *table;
  const char *name;
  long long next_id;
  PyObject *pairs;
  cpaimon_monitor *monitor;
  if (!PyArg_ParseTuple(arguments, "O&sLOO&", as_table, &table, &name, &next_id, &pairs, as_monitor,
                        &monitor)) {
    return NULL;
  }
  cpaimon_consumer_options options = CPAIMON_CONSUMER_OPTIONS_INIT;
  options.options = borrow_options(pairs, &options.option_count);
  if (options.options == NULL) return NULL;
  cpaimon_error error;
  cpaimon_status status;
  WITHOUT_GIL(
      status = next_id == 0
                   ? cpaimon_table_delete_consumer(table, name, &options, monitor, &error)
                   : cpaimon_table_set_consumer(table, name, next_id, &options, monitor, &error));
  PyMem_Free((void *)options.options);
  return finish(status, &error);
}

static const char state_file_name[] = "cpaimon.state_file";

static void destroy_state_file(PyObject *capsule) {
  state_file *state = PyCapsule_GetPointer(capsule, state_file_name);
  state_file_close(state);
  free(state);
}

/* The locked file, and the position in it or None. */
FUNCTION(open_state_file) {
  const char *path;
  if (!PyArg_ParseTuple(arguments, "y", &path)) return NULL;
  state_file *state = calloc(1, sizeof *state);
  if (state == NULL) return PyErr_NoMemory();
  PyObject *capsule = PyCapsule_New(state, state_file_name, destroy_state_file);
  if (capsule == NULL) {
    free(state);
    return NULL;
  }
  cpaimon_error error;
  cpaimon_status status;
  WITHOUT_GIL(status = state_file_open(state, path, &error));
  if (status == CPAIMON_OK) return Py_BuildValue("NN", capsule, text_object(state->position));
  Py_DECREF(capsule);
  return raise_failure(&error);
}

/* With None for a position, it closes the file. One thread at a time may call it. */
FUNCTION(save_state_file) {
  PyObject *capsule;
  const char *position;
  if (!PyArg_ParseTuple(arguments, "Oz", &capsule, &position)) return NULL;
  state_file *state = PyCapsule_GetPointer(capsule, state_file_name);
  if (state == NULL) return NULL;
  cpaimon_error error;
  cpaimon_status status = CPAIMON_OK;
  if (position == NULL) {
    state_file_close(state);
  } else if (state->locked == NULL) {
    status = fail(&error, CPAIMON_INVALID, "the stream is closed, and so is its state file");
  } else {
    WITHOUT_GIL(status = state_file_save(state, position, &error));
  }
  return finish(status, &error);
}

PyMethodDef consumer_functions[] = {EXPORT(acknowledge),
                                    EXPORT(change_consumer),
                                    EXPORT(open_state_file),
                                    EXPORT(save_state_file),
                                    {NULL}};
